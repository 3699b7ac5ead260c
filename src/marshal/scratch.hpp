// The memory and the clean-ups of one call.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <new>
#include <type_traits>
#include <utility>

#include "support/integer.hpp"

namespace isthmus {

/// Everything that a call borrows or allocates is registered here, so that one place undoes it
/// however the call ends, even when a host's `longjmp` has skipped the frames in between.
class Scratch {
 public:
  Scratch() {}  // NOLINT(modernize-use-equals-default): the room must not be zeroed.
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    if (cleanups_ != nullptr) unwind();
    if (blocks_ != nullptr) free_blocks();
  }

  /// For sizes that a script chose: null if there is not that much.
  [[nodiscard]] std::byte* try_allocate(std::size_t size, std::size_t alignment, bool zeroed) {
    std::byte* start = next_ + (-reinterpret_cast<std::uintptr_t>(next_) & (alignment - 1));
    if (start > end_ || size > static_cast<std::size_t>(end_ - start)) [[unlikely]] {
      return allocate_block(size, alignment, zeroed);
    }
    next_ = start + size;
    if (zeroed) std::memset(start, 0, size);
    return start;
  }

  [[nodiscard]] std::byte* allocate(std::size_t size, std::size_t alignment, bool zeroed = false) {
    std::byte* memory = try_allocate(size, alignment, zeroed);
    if (memory == nullptr) throw std::bad_alloc();
    return memory;
  }

  /// Runs `action` at the end, last registered first.
  template <typename Action>
  void defer(const Action& action) {
    static_assert(std::is_trivially_destructible_v<Action>);
    struct Deferred : Cleanup {
      Action action;
    };
    const auto run = [](Cleanup* self) { static_cast<Deferred*>(self)->action(); };
    cleanups_ =
        new (allocate(sizeof(Deferred), alignof(Deferred))) Deferred{{run, cleanups_}, action};
  }

  /// An object that is destroyed at the end.
  template <typename T, typename... Arguments>
  [[nodiscard]] T& make(Arguments&&... arguments) {
    T* made = new (allocate(sizeof(T), alignof(T))) T{std::forward<Arguments>(arguments)...};
    if constexpr (!std::is_trivially_destructible_v<T>) defer([made] { made->~T(); });
    return *made;
  }

  /// Runs the clean-ups now. The memory stays.
  void unwind() {
    while (cleanups_ != nullptr) {
      Cleanup* cleanup = std::exchange(cleanups_, cleanups_->earlier);
      cleanup->run(cleanup);
    }
  }

 private:
  struct Cleanup {
    void (*run)(Cleanup*);
    Cleanup* earlier;
  };

  struct Block {
    Block* earlier;
  };

  [[nodiscard]] std::byte* allocate_block(std::size_t size, std::size_t alignment, bool zeroed);
  void free_blocks();

  alignas(16) std::array<std::byte, 1024> room_;
  std::byte* next_ = room_.data();
  std::byte* end_ = room_.data() + room_.size();
  Cleanup* cleanups_ = nullptr;
  Block* blocks_ = nullptr;
};

}  // namespace isthmus
