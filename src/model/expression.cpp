#include "model/expression.hpp"

#include <array>

namespace isthmus {
namespace {

struct OperatorFacts {
  std::string_view spelling;
  int precedence;
};

constexpr auto operator_facts = std::to_array<OperatorFacts>({
    {"||", 1}, {"&&", 2}, {"|", 3},  {"^", 4},  {"&", 5},  {"==", 6}, {"!=", 6},
    {"<", 7},  {"<=", 7}, {">", 7},  {">=", 7}, {"<<", 8}, {">>", 8}, {"+", 9},
    {"-", 9},  {"*", 10}, {"/", 10}, {"%", 10}, {"-", 11}, {"!", 11}, {"~", 11},
});

}  // namespace

std::string_view spelling_of(Operator op) {
  return operator_facts[static_cast<std::size_t>(op)].spelling;
}

int precedence_of(Operator op) { return operator_facts[static_cast<std::size_t>(op)].precedence; }

}  // namespace isthmus
