#include "marshal/bulk/ranges.hpp"

#include <bit>
#include <cmath>
#include <limits>

#include "marshal/bulk/plan.hpp"
#include "model/evaluate.hpp"

namespace isthmus {
namespace {

/// A subject that is compared with a constant.
struct Comparison {
  const Expression* subject;
  Operator op;
  Operand bound;
};

Comparison comparison_in(const Expression& condition) {
  const auto& operands = condition.operands;
  if (condition.kind == ExpressionKind::unary && condition.op == Operator::logical_not)
    return {operands[0], Operator::equal, Operand::of_integer(0)};
  if (condition.kind != ExpressionKind::binary || !is_comparison(condition.op) ||
      operands[0]->is_constant == operands[1]->is_constant)
    return {&condition, Operator::not_equal, Operand::of_integer(0)};
  if (operands[1]->is_constant) return {operands[0], condition.op, operands[1]->value};
  const Operator mirrored = condition.op == Operator::less            ? Operator::greater
                            : condition.op == Operator::less_equal    ? Operator::greater_equal
                            : condition.op == Operator::greater       ? Operator::less
                            : condition.op == Operator::greater_equal ? Operator::less_equal
                                                                      : condition.op;
  return {operands[1], mirrored, operands[0]->value};
}

PassingWords words_between(Int128 first, Int128 last) {
  return {static_cast<std::uint64_t>(first), static_cast<std::uint64_t>(last)};
}

std::optional<PassingWords> integers_meeting(const Comparison& comparison, Scalar scalar) {
  const IntegerRange range = range_of(scalar);
  const Int128 bound = comparison.bound.integer;
  const auto highest = static_cast<Int128>(range.highest);
  if (comparison.bound.sort != Sort::integer || !range.holds(bound)) return std::nullopt;
  const auto between = [](Int128 first, Int128 last) {
    return first <= last ? std::optional(words_between(first, last)) : std::nullopt;
  };
  switch (comparison.op) {
    case Operator::equal: return words_between(bound, bound);
    case Operator::not_equal: return words_between(bound + 1, bound - 1);
    case Operator::less: return between(range.lowest, bound - 1);
    case Operator::less_equal: return between(range.lowest, bound);
    case Operator::greater: return between(bound + 1, highest);
    default: return between(bound, highest);
  }
}

/// Ranges that the bits must all be in; none if there are no such. The bits of each sign's
/// numbers rise with their magnitude, and its NaNs follow.
template <typename Real, typename Bits>
std::vector<PassingWords> reals_meeting(Operator op, double bound) {
  constexpr Real infinity = std::numeric_limits<Real>::infinity();
  if (!(std::abs(bound) <= std::numeric_limits<Real>::max())) return {};
  const auto bits = [](Real real) { return std::uint64_t{std::bit_cast<Bits>(real)}; };
  const auto nearest = static_cast<Real>(bound);
  if (op == Operator::not_equal) {
    std::vector<PassingWords> others{{bits(nearest) + 1, bits(nearest) - 1}};
    if (nearest == 0) others.push_back({bits(-nearest) + 1, bits(-nearest) - 1});
    return others;
  }
  if (op == Operator::equal) return {};
  const bool is_upper = op == Operator::less || op == Operator::less_equal;
  const Real end = is_upper ? -infinity : infinity;
  const Real edge =
      compare_numbers<double>(op, nearest, bound) ? nearest : std::nextafter(nearest, end);
  const Real low = std::min(edge, end);
  const Real high = std::max(edge, end);
  if (low > 0) return {{bits(low), bits(high)}};
  if (high < 0) return {{bits(high), bits(low)}};
  return {{0, bits(-std::abs(low))}, {bits(-Real{0}), bits(std::abs(high))}};
}

class GuardPlanner {
 public:
  explicit GuardPlanner(const Plan& plan) : plan_(plan) {}

  bool add(const Step& step, const std::vector<PassingWords>& ranges) {
    for (const PassingWords& range : ranges) {
      guards.push_back({static_cast<std::uint32_t>(&step - plan_.steps.data()),
                        is_signed(step.scalar), range.bias(), range.span()});
    }
    return !ranges.empty() && step.is_visible && step.parameter->direction == Direction::in &&
           step.parameter->type.is_word();
  }

  bool add(const Expression& condition) {
    if (condition.kind == ExpressionKind::binary && condition.op == Operator::logical_and)
      return add(*condition.operands[0]) && add(*condition.operands[1]);
    const Comparison comparison = comparison_in(condition);
    const auto& [subject, op, bound] = comparison;
    if (subject->kind != ExpressionKind::parameter ||
        (bound.sort != Sort::integer && bound.sort != Sort::real))
      return false;
    const Step& step = plan_.steps[subject->index];
    if (!step.parameter->type.is_word()) return false;
    if (step.scalar == Scalar::f32)
      return add(step, reals_meeting<float, std::uint32_t>(op, bound.as_real()));
    if (step.scalar == Scalar::f64)
      return add(step, reals_meeting<double, std::uint64_t>(op, bound.as_real()));
    const auto range = integers_meeting(comparison, step.scalar);
    return range && add(step, {*range});
  }

  std::vector<LoopShape::Guard> guards;

 private:
  const Plan& plan_;
};

}  // namespace

std::optional<PassingWords> usual_statuses(const Plan& plan) {
  const Type& type = plan.method->result.type;
  const Expression& ok = *plan.method->success.ok[0];
  if (!type.is_word() || is_real(type.scalar)) return std::nullopt;
  if (!ok.is_constant) {
    const Comparison comparison = comparison_in(ok);
    if (comparison.subject->kind != ExpressionKind::result) return std::nullopt;
    return integers_meeting(comparison, type.scalar);
  }
  if (plan.ok_values.empty()) return std::nullopt;
  PassingWords run = words_between(plan.ok_values[0], plan.ok_values[0]);
  while (plan.is_ok(static_cast<std::int64_t>(run.first - 1))) --run.first;
  while (plan.is_ok(static_cast<std::int64_t>(run.last + 1))) ++run.last;
  return run;
}

std::optional<std::vector<LoopShape::Guard>> plan_guards(const Plan& plan, const BulkPlan& bulk) {
  GuardPlanner planner(plan);
  for (const ColumnPlan& input : std::span(bulk.columns).first(bulk.input_count)) {
    if (!input.is_narrowed) continue;
    const IntegerRange range = range_of(*input.element);
    if (!planner.add(*input.step,
                     {words_between(range.lowest, static_cast<Int128>(range.highest))}))
      return std::nullopt;
  }
  for (const Preparation& each : plan.preparations) {
    if (each.kind != Preparation::Kind::require ||
        !planner.add(*plan.method->requirements[each.index]))
      return std::nullopt;
  }
  return std::move(planner.guards);
}

}  // namespace isthmus
