// The expressions of `= expr`, `requires`, lengths and statuses, and their values.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "model/type.hpp"
#include "support/integer.hpp"

namespace isthmus {

/// What an expression gives.
enum class Sort : std::uint8_t {
  unbound,  ///< Not yet looked at.
  faulty,   ///< Already reported.
  nothing,
  integer,
  real,
  text,     ///< UTF-8.
  address,  ///< `null`, or anything else that crosses as a pointer.
};

/// An expression's value. It owns nothing.
struct Operand {
  static constexpr std::size_t unmeasured = ~std::size_t{0};

  Int128 integer = 0;
  double real = 0;
  const void* address = nullptr;
  std::size_t length = unmeasured;  ///< Elements of a buffer, or units of text.
  void* handle = nullptr;           ///< The marshaller's state, if this is a handle.
  Sort sort = Sort::nothing;
  bool is_terminated = false;  ///< Of text: a NUL follows it.

  [[nodiscard]] static Operand of_integer(Int128 value) {
    return {.integer = value, .sort = Sort::integer};
  }
  [[nodiscard]] static Operand of_real(double value) { return {.real = value, .sort = Sort::real}; }
  [[nodiscard]] static Operand of_address(const void* value) {
    return {.address = value, .sort = Sort::address};
  }
  [[nodiscard]] static Operand of_text(const std::string& value) {
    return {
        .address = value.data(), .length = value.size(), .sort = Sort::text, .is_terminated = true};
  }

  [[nodiscard]] std::string_view as_text() const {
    return {static_cast<const char*>(address), length};
  }
  [[nodiscard]] double as_real() const {
    return sort == Sort::real ? real : static_cast<double>(integer);
  }
  /// An integer converts to a pointer.
  [[nodiscard]] std::uintptr_t as_address() const {
    return sort == Sort::integer ? static_cast<std::uintptr_t>(integer)
                                 : reinterpret_cast<std::uintptr_t>(address);
  }
  [[nodiscard]] bool is_true() const {
    if (sort == Sort::integer) return integer != 0;
    return sort == Sort::real ? real != 0 : address != nullptr;
  }
};

enum class Operator : std::uint8_t {
  logical_or,
  logical_and,
  bit_or,
  bit_xor,
  bit_and,
  equal,
  not_equal,
  less,
  less_equal,
  greater,
  greater_equal,
  shift_left,
  shift_right,
  add,
  subtract,
  multiply,
  divide,
  remainder,
  negate,
  logical_not,
  complement,
};

[[nodiscard]] std::string_view spelling_of(Operator op);
/// C's: a higher one binds tighter.
[[nodiscard]] int precedence_of(Operator op);

constexpr bool is_comparison(Operator op) {
  return op >= Operator::equal && op <= Operator::greater_equal;
}

enum class ExpressionKind : std::uint8_t {
  literal,
  name,  ///< After validation: a constant. The other names become the next six kinds.
  parameter,
  variable,
  result,
  error_number,    ///< `errno`.
  nearest_handle,  ///< A handle type's name, in `message`.
  sibling,         ///< Another field of the same struct.
  field,           ///< `x.field`.
  length,          ///< `len(x)`.
  size,            ///< `sizeof(T)`.
  unary,
  binary,
  conditional,
  call,
};

struct Expression {
  ExpressionKind kind = ExpressionKind::literal;
  Operator op = Operator::add;
  Sort sort = Sort::unbound;
  bool is_constant = false;  ///< Then `value` holds.
  std::uint16_t depth = 0;
  std::uint32_t index = 0;  ///< Of the parameter or sibling.
  Span span;
  std::string name;  ///< Of the name, field or callee; a string literal's bytes.
  std::vector<Expression*> operands;
  Operand value;

  Type* measured = nullptr;    ///< The `T` of `sizeof(T)`.
  const Type* type = nullptr;  ///< The declared type of what it names or returns, if any.
  const Member* member = nullptr;
  const Variable* variable = nullptr;
  const Method* callee = nullptr;
};

/// Whether `test` holds for the expression or anything inside it.
template <typename Test>
bool mentions(const Expression* expression, const Test& test) {
  return expression != nullptr &&
         (test(*expression) || std::ranges::any_of(expression->operands, [&](auto* operand) {
            return mentions(operand, test);
          }));
}

/// Calls `visit` on the expression and everything inside it.
template <typename Visit>
void for_each_node(const Expression* expression, const Visit& visit) {
  mentions(expression, [&](const Expression& node) {
    visit(node);
    return false;
  });
}

}  // namespace isthmus
