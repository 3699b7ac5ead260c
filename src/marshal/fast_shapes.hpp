// Signatures whose ops are known when the fast tier is compiled, so that it chooses nothing.
#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <optional>

#include "marshal/plan.hpp"

namespace isthmus {

/// One op, and then any number of another. Most C functions are so: a handle and some integers, or
/// a row of `f64`s.
struct OpShape {
  Op first = Op::general;
  Op rest = Op::general;

  [[nodiscard]] constexpr bool is_known() const { return first != Op::general; }
  [[nodiscard]] constexpr Tier tier() const {
    return std::max(first, rest) > Op::handle ? Tier::memory : Tier::values;
  }
  /// `op_of` gives the op of each of the steps.
  [[nodiscard]] bool matches(const auto& steps, auto op_of) const {
    return !steps.empty() && std::invoke(op_of, steps.front()) == first &&
           std::ranges::all_of(
               steps.begin() + 1, steps.end(), [&](Op op) { return op == rest; }, op_of);
  }
};

/// The first op is always a visible one. Each costs about 4 KB in each host.
inline constexpr auto op_shapes = std::to_array<OpShape>({
    {Op::f64, Op::f64},
    {Op::f64, Op::integer},
    {Op::f32, Op::f32},
    {Op::boolean, Op::boolean},
    {Op::pointer, Op::integer},
    {Op::pointer, Op::pointer},
    {Op::text, Op::text},
    {Op::text, Op::integer},
    {Op::handle, Op::integer},
    {Op::handle, Op::f64},
    {Op::handle, Op::text},
    {Op::handle, Op::handle},
    {Op::buffer, Op::length},
    {Op::struct_value, Op::struct_value},
    {Op::struct_pointer, Op::struct_pointer},
    {Op::integer, Op::out_scalar},
    {Op::handle, Op::out_scalar},
    {Op::inout_integer, Op::integer},
});

/// Its place in `op_shapes`. A plan with one has no formula, and no length to revisit.
[[nodiscard]] inline std::optional<std::size_t> find_shape(const Plan& plan) {
  if (plan.tier < Tier::values || plan.tier > Tier::memory || plan.revisits_lengths ||
      plan.has_checks)
    return std::nullopt;
  const auto* found = std::ranges::find_if(
      op_shapes, [&](const OpShape& shape) { return shape.matches(plan.steps, &Step::op); });
  return found != op_shapes.end() ? std::optional(found - op_shapes.begin()) : std::nullopt;
}

}  // namespace isthmus
