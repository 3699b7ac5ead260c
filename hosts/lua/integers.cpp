// `isthmus.integer`: the values of `i128` and `u128` that a Lua integer cannot hold.
#include <charconv>

#include "lua/boxes.hpp"
#include "lua/module.hpp"
#include "support/numbers.hpp"

namespace isthmus::lua {
namespace {

Integer integer_at(lua_State* state, int index) {
  const auto* wide = box_at<WideBox>(state, index);
  return wide != nullptr ? read<Integer>(wide->integer.data())
                         : Integer::of(luaL_checkinteger(state, index));
}

bool is_less(const Integer& one, const Integer& other) {
  return one.is_negative != other.is_negative ? one.is_negative : one.bits < other.bits;
}

int show_wide(lua_State* state) {
  const Integer integer = integer_at(state, 1);
  std::array<char, 48> digits{};
  const auto written =
      integer.is_negative
          ? std::to_chars(digits.begin(), digits.end(), static_cast<Int128>(integer.bits))
          : std::to_chars(digits.begin(), digits.end(), integer.bits);
  push_string(state, {digits.begin(), written.ptr});
  return 1;
}

int are_wides_equal(lua_State* state) {
  const bool are_wide =
      box_at<WideBox>(state, 1) != nullptr && box_at<WideBox>(state, 2) != nullptr;
  lua_pushboolean(state,
                  static_cast<int>(are_wide && integer_at(state, 1) == integer_at(state, 2)));
  return 1;
}

template <bool or_equal>
int is_wide_less(lua_State* state) {
  const Integer one = integer_at(state, 1);
  const Integer other = integer_at(state, 2);
  lua_pushboolean(state, static_cast<int>(or_equal ? !is_less(other, one) : is_less(one, other)));
  return 1;
}

}  // namespace

std::optional<Integer> parse_integer(std::string_view digits) {
  const bool is_negative = digits.starts_with('-');
  if (is_negative || digits.starts_with('+')) digits.remove_prefix(1);
  Uint128 magnitude = 0;
  if (parse_magnitude(digits, magnitude) != std::errc{} ||
      (is_negative && magnitude > Uint128{1} << 127))
    return std::nullopt;
  return Integer{is_negative ? -magnitude : magnitude, is_negative && magnitude != 0};
}

void push_wide(lua_State* state, const Integer& integer) {
  write(push_box<WideBox>(state, 0).integer.data(), integer);
  if (luaL_newmetatable(state, "isthmus.integer") != 0) {
    const std::array<luaL_Reg, 5> metamethods{{{"__tostring", show_wide},
                                               {"__eq", are_wides_equal},
                                               {"__lt", is_wide_less<false>},
                                               {"__le", is_wide_less<true>},
                                               {}}};
    luaL_setfuncs(state, metamethods.data(), 0);
  }
  lua_setmetatable(state, -2);
}

}  // namespace isthmus::lua
