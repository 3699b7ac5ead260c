// V8's calls, strings and typed arrays, read where they lie. That layout is private to V8, so it is
// compared with Node-API's answers when the package loads; if they differ, Node-API serves.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "marshal/memory.hpp"
#include "node/api.hpp"

namespace isthmus::node {

/// What V8 passes to a function that Node-API does not wrap. It is an ordinary call, during which
/// scripts may run, but what Node-API is told to throw goes nowhere.
class DirectCall {
 public:
  using Function = void (*)(const DirectCall&);
  /// The first two arguments are an address, in parts that are small integers.
  static constexpr int low_bits = 30;

  /// From V8 14.6 on, this is the call's own frame. Before, it has two pointers into that.
  static inline std::atomic<bool> is_frame = false;

  template <typename T>
  [[nodiscard]] T& subject() const {
    const std::uintptr_t* parts = arguments();
    return *reinterpret_cast<T*>((parts[0] >> 32 << low_bits) | (parts[1] >> 32));
  }
  /// Of those that follow.
  [[nodiscard]] napi_value operator[](std::size_t index) const {
    return reinterpret_cast<napi_value>(arguments() + 2 + index);
  }
  void give(napi_value result) const {
    if (result == nullptr) return;
    *(is_frame.load(std::memory_order_relaxed) ? words() + 6 : pointer(0) + 3) =
        read<std::uintptr_t>(result);
  }

 private:
  [[nodiscard]] std::uintptr_t* words() const {
    return reinterpret_cast<std::uintptr_t*>(const_cast<DirectCall*>(this));
  }
  [[nodiscard]] std::uintptr_t* pointer(std::size_t index) const {
    return read<std::uintptr_t*>(words() + index);
  }
  [[nodiscard]] std::uintptr_t* arguments() const {
    return is_frame.load(std::memory_order_relaxed) ? words() + 10 : pointer(1);
  }
};

/// Valid until V8 next allocates.
struct Characters {
  const std::byte* data = nullptr;
  std::size_t count = 0;
  bool is_wide = false;  ///< UTF-16, and otherwise Latin-1.
};

class InPlace {
 public:
  /// The package calls this only for a V8 whose layout is known, so that looking cannot crash.
  /// `strings` has one of each form, and `array` is a new and small typed array.
  void check(Api api, napi_value strings, napi_value array);

  [[nodiscard]] bool is_checked() const { return data_offset_ != 0; }
  [[nodiscard]] static napi_value make_function(DirectCall::Function function);

  /// V8 keeps most whole numbers of 32 bits in the upper half of a word.
  [[nodiscard, gnu::always_inline]] bool peek_small(napi_value value, std::int32_t& small) const {
    if (!is_checked()) return false;
    small = static_cast<std::int32_t>(read<std::int64_t>(value) >> 32);
    return (read<std::uintptr_t>(value) & 1) == 0;
  }
  /// It lasts as long as `slot` does.
  [[nodiscard]] static napi_value make_small(std::uintptr_t& slot, std::int64_t small) {
    slot = static_cast<std::uintptr_t>(small) << 32;
    return reinterpret_cast<napi_value>(&slot);
  }
  /// No data, unless they lie in one piece in V8's heap.
  [[nodiscard, gnu::always_inline]] Characters characters_of(napi_value string) const {
    return is_checked() ? find_characters(string) : Characters{};
  }
  /// Of a typed array that is not empty. Those in V8's heap, where they move, are Node-API's to
  /// get.
  [[nodiscard, gnu::always_inline]] std::byte* elements_of(const Api& api, napi_value array) const {
    if (is_checked()) [[likely]] {
      const std::byte* place = object_at(array) + data_offset_;
      if (read<std::uintptr_t>(place + 8) == 0) [[likely]]
        return read_pointer(place);
    }
    return api.elements_of(array);
  }

 private:
  enum class Form : std::uint8_t { flat = 0, joined = 1, sliced = 3, forwarded = 5 };

  static const std::byte* object_at(const void* slot) { return read<const std::byte*>(slot) - 1; }
  static unsigned kind_of(const std::byte* object) {
    return read<std::uint16_t>(object_at(object) + 12);
  }
  static Form form_of(const std::byte* string) { return static_cast<Form>(kind_of(string) & 7); }
  static std::size_t length_of(const std::byte* string) { return read<std::uint32_t>(string + 12); }

  [[gnu::always_inline]] static Characters find_characters(napi_value value) {
    const std::byte* string = object_at(value);
    const std::size_t count = length_of(string);
    std::size_t start = 0;
    if (const Form form = form_of(string); form != Form::flat) {
      if (form == Form::sliced) {
        start = read<std::uintptr_t>(string + 24) >> 32;
      } else if (form == Form::joined ? length_of(object_at(string + 24)) != 0
                                      : form != Form::forwarded) {
        return {};
      }
      string = object_at(string + 16);
      if (form_of(string) != Form::flat) return {};
    }
    const bool is_wide = (kind_of(string) & 8) == 0;
    return {string + 16 + (start << (is_wide ? 1 : 0)), count, is_wide};
  }

  [[nodiscard]] static bool are_calls_right(Api api);
  [[nodiscard]] static bool is_string_right(Api api, napi_value string);
  [[nodiscard]] static std::size_t find_data_offset(Api api, napi_value array);

  std::size_t data_offset_ = 0;  ///< In a typed array.
};

}  // namespace isthmus::node
