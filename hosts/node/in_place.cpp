#include "node/in_place.hpp"

#include <array>
#include <string>

#include "node/v8_functions.hpp"

namespace isthmus::node {
namespace {

constexpr std::uintptr_t sample_high = 0x2a5;
constexpr std::uintptr_t sample_low = 0x1234'5678;

void give_back_argument(const DirectCall& call) {
  const auto address = reinterpret_cast<std::uintptr_t>(&call.subject<char>());
  if (address == ((sample_high << DirectCall::low_bits) | sample_low)) call.give(call[0]);
}

}  // namespace

napi_value InPlace::make_function(DirectCall::Function function) {
  const V8Functions& v8 = V8Functions::get();
  auto* make = DirectCall::is_frame ? v8.newer_function : v8.new_function;
  if (v8.current_isolate == nullptr || v8.current_context == nullptr || make == nullptr)
    return nullptr;
  return make(v8.current_context(v8.current_isolate()), function, nullptr, 0, 0, 0);
}

/// This also fails where V8 compresses its pointers, since its integers then lie elsewhere.
bool InPlace::are_calls_right(Api api) {
  napi_value function = make_function(give_back_argument);
  if (function == nullptr) return false;
  const std::array given{api.number(sample_high), api.number(sample_low), function};
  napi_value result =
      api.make(napi_call_function, api.undefined(), function, given.size(), given.data());
  bool is_same = false;
  return napi_strict_equals(api.env(), result, function, &is_same) == napi_ok && is_same;
}

bool InPlace::is_string_right(Api api, napi_value string) {
  std::array<char16_t, 64> units{};
  std::size_t count = 0;
  napi_get_value_string_utf16(api.env(), string, units.data(), units.size(), &count);
  const Characters found = find_characters(string);
  if (found.data == nullptr || found.count != count) return false;
  for (std::size_t index = 0; index < count; ++index) {
    const char16_t unit = found.is_wide ? read<char16_t>(found.data + (index * 2))
                                        : char16_t{read<std::uint8_t>(found.data + index)};
    if (unit != units[index]) return false;
  }
  return true;
}

/// Its address is followed by a word that is zero unless the elements are in V8's heap.
std::size_t InPlace::find_data_offset(Api api, napi_value array) {
  constexpr std::size_t last_offset = 72;
  const std::byte* data = api.elements_of(array);
  const std::byte* object = object_at(array);
  for (std::size_t offset = 24; data != nullptr && offset <= last_offset; offset += 8) {
    if (read_pointer(object + offset) == data && read<std::uintptr_t>(object + offset + 8) == 0)
      return offset;
  }
  return 0;
}

void InPlace::check(Api api, napi_value strings, napi_value array) {
  if (!are_calls_right(api)) return;
  std::uint32_t count = 0;
  napi_get_array_length(api.env(), strings, &count);
  for (std::uint32_t index = 0; index < count; ++index) {
    if (!is_string_right(api, api.make(napi_get_element, strings, index))) return;
  }
  // Asking Node-API for its memory moves that out of the heap, so its words are copied first.
  const auto before = read<std::array<std::uintptr_t, 11>>(object_at(array));
  const std::size_t offset = find_data_offset(api, array);
  if (offset != 0 && before[(offset / 8) + 1] != 0) data_offset_ = offset;
}

}  // namespace isthmus::node
