#include "marshal/formula.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "marshal/library.hpp"
#include "marshal/memory.hpp"
#include "model/evaluate.hpp"

namespace isthmus {
namespace {

bool is_readable(const Type& type) {
  return type.kind == TypeKind::pointer || type.kind == TypeKind::handle ||
         (type.is_word() && !is_real(type.scalar));
}

/// Whether the argument needs no check: a constant has had its own, and a parameter of this type
/// too.
bool passes_as_is(const Expression& argument, const Type& wanted) {
  if (!is_readable(wanted) || argument.sort == Sort::text) return false;
  return argument.is_constant ||
         (argument.type != nullptr && argument.type->scalar == wanted.scalar &&
          (wanted.nullable || !argument.type->nullable));
}

const Plan* simple_callee(const Plan& caller, const Expression& call) {
  const Plan* callee = caller.library->plan(*call.callee).value_or(nullptr);
  if (callee == nullptr || callee->watch != caller.watch) return nullptr;
  const Method& method = *callee->method;
  const bool is_bare = callee->visible == callee->steps.size() && method.requirements.empty() &&
                       method.success.ok.empty() && !method.blocking &&
                       method.result.type.kind == TypeKind::scalar &&
                       is_readable(method.result.type);
  const auto is_passed = [](const Expression* argument, const Parameter& parameter) {
    return passes_as_is(*argument, parameter.type);
  };
  return is_bare && std::ranges::equal(call.operands, method.parameters, is_passed) ? callee
                                                                                    : nullptr;
}

/// The argument that a handle type's name stands for, if that is so in every call.
const Step* passed_handle(const Plan& plan, const Handle& type) {
  const auto step = std::ranges::find_if(
      plan.steps, [&](const Step& each) { return each.parameter->type.handle == &type; });
  return step != plan.steps.end() && step->op == Op::handle && !step->nullable ? &*step : nullptr;
}

bool is_real_comparison(const Expression& expression) {
  const auto has = [&](Sort sort) {
    return std::ranges::count(expression.operands, sort, &Expression::sort) > 0;
  };
  return expression.kind == ExpressionKind::binary && is_comparison(expression.op) &&
         has(Sort::real) && !has(Sort::address);
}

}  // namespace

std::optional<Formula> Formula::compile(const Plan& plan, const Expression& expression) {
  Formula formula;
  if (!formula.add(plan, expression)) return std::nullopt;
  return formula;
}

/// False if the operation might overflow 64 bits, or divide by zero.
bool Formula::bound_operation(Node& node) const {
  const unsigned left = nodes_[nodes_.size() - node.operands[0]].bits;
  const unsigned right = nodes_[nodes_.size() - node.operands[1]].bits;
  unsigned bits = 1;
  if (node.op == Operator::add || node.op == Operator::subtract) {
    bits = std::max(left, right) + 1;
  } else if (node.op == Operator::multiply) {
    bits = left + right;
  } else if (node.op > Operator::logical_and && !is_comparison(node.op)) {
    return false;
  }
  node.bits = static_cast<std::uint8_t>(bits);
  return bits < 64;
}

bool Formula::add_operands(const Plan& plan, const Expression& expression, Node& node) {
  constexpr std::size_t most_nodes = 256;
  if (expression.operands.size() > most_operands) return false;
  for (const Expression* each : expression.operands) {
    const bool is_real =
        each->sort == Sort::real && (node.is_real || node.kind == Kind::real_comparison);
    if (!(is_real ? add_real(plan, *each) : add(plan, *each)) || nodes_.size() > most_nodes)
      return false;
    node.operands[node.operand_count++] = static_cast<std::uint16_t>(nodes_.size() - 1);
  }
  for (std::uint16_t& place : std::span(node.operands).first(node.operand_count))
    place = static_cast<std::uint16_t>(nodes_.size() - place);
  return true;
}

bool Formula::add_real(const Plan& plan, const Expression& expression) {
  Node node{.kind = Kind::operation, .op = expression.op, .is_real = true};
  if (expression.is_constant) {
    node.kind = Kind::constant;
    node.number = std::bit_cast<std::int64_t>(expression.value.as_real());
  } else if (expression.kind == ExpressionKind::parameter) {
    const Step& step = plan.steps[expression.index];
    if (step.op != Op::f64 && step.op != Op::f32) return false;
    node.kind = Kind::parameter;
    node.scalar = step.scalar;
    node.number = step.offset;
  } else if (expression.kind != ExpressionKind::binary || !add_operands(plan, expression, node)) {
    return false;
  }
  nodes_.push_back(node);
  return true;
}

bool Formula::add(const Plan& plan, const Expression& expression) {
  Node node{.kind = Kind::constant, .op = expression.op};
  if (expression.sort != Sort::integer && expression.sort != Sort::address) return false;
  if (expression.type != nullptr) {
    if (!is_readable(*expression.type)) return false;
    node.scalar = expression.type->scalar;
    node.bits = static_cast<std::uint8_t>(bits_of(node.scalar));
  }
  if (expression.is_constant) {
    if (!range_of(Scalar::i64).holds(expression.value.integer)) return false;
    node.number = static_cast<std::int64_t>(expression.value.integer);
    node.bits =
        std::bit_width(static_cast<std::uint64_t>(node.number < 0 ? ~node.number : node.number)) +
        1;
  } else if (expression.kind == ExpressionKind::parameter) {
    const Parameter& parameter = *plan.steps[expression.index].parameter;
    if (parameter.is_cell() && parameter.type.kind != TypeKind::scalar) return false;
    node.kind = parameter.is_cell() ? Kind::cell : Kind::parameter;
    node.number = plan.steps[expression.index].offset;
  } else if (expression.kind == ExpressionKind::result) {
    node.kind = Kind::result;
  } else if (expression.kind == ExpressionKind::length) {
    const Expression& measured = *expression.operands[0];
    if (measured.kind != ExpressionKind::parameter) return false;
    const Step& step = plan.steps[measured.index];
    if (!step.is_visible &&
        (step.parameter->computed != nullptr || !step.parameter->is_allocated()))
      return false;
    node.kind = Kind::length;
    node.number = measured.index;
    node.bits = 57;  // No address space is larger.
  } else if (expression.kind == ExpressionKind::nearest_handle) {
    const Step* step = passed_handle(plan, *expression.type->handle);
    if (step == nullptr) return false;
    node.kind = Kind::parameter;
    node.number = step->offset;
  } else if (is_real_comparison(expression) ||
             (expression.kind == ExpressionKind::unary && node.op == Operator::logical_not)) {
    node.kind = node.op == Operator::logical_not ? Kind::negation : Kind::real_comparison;
    node.bits = 1;
    if (!add_operands(plan, expression, node)) return false;
  } else if (expression.kind == ExpressionKind::binary || expression.kind == ExpressionKind::call) {
    if (!add_operands(plan, expression, node)) return false;
    node.kind = expression.kind == ExpressionKind::call ? Kind::call : Kind::operation;
    node.callee = node.kind == Kind::call ? simple_callee(plan, expression) : nullptr;
    calls_c_ |= node.kind == Kind::call;
    // An address equals an integer constant by its bits, not by its value.
    const bool is_mixed = node.kind == Kind::operation &&
                          expression.operands[0]->sort != expression.operands[1]->sort;
    if (node.kind == Kind::call ? node.callee == nullptr : is_mixed || !bound_operation(node))
      return false;
  } else {
    return false;
  }
  nodes_.push_back(node);
  return true;
}

// The usual shapes are inlined into one another, so that `a <= b && b < f(c)` takes one recursion.

[[gnu::always_inline]] inline Int128 Formula::operand(const Node& node, const Inputs& inputs) {
  if (node.kind == Kind::parameter) return read_exactly(node.scalar, inputs.record + node.number);
  if (node.kind == Kind::constant) return node.number;
  return node.kind == Kind::call ? call(node, inputs) : value_of(node, inputs);
}

[[gnu::always_inline]] inline double Formula::real_operand(const Node& node, const Inputs& inputs) {
  if (!node.is_real) return static_cast<double>(value_of(node, inputs));
  if (node.kind == Kind::operation) return real_of(node, inputs);
  if (node.kind == Kind::constant) return std::bit_cast<double>(node.number);
  const std::byte* memory = inputs.record + node.number;
  return node.scalar == Scalar::f64 ? read<double>(memory) : read<float>(memory);
}

double Formula::real_of(const Node& node, const Inputs& inputs) {
  const double left = real_operand(*(&node - node.operands[0]), inputs);
  return real_arithmetic(node.op, left, real_operand(*(&node - node.operands[1]), inputs));
}

[[gnu::always_inline]] inline Int128 Formula::compared(const Node& node, const Inputs& inputs) {
  if (node.kind != Kind::operation || !is_comparison(node.op)) return operand(node, inputs);
  const Int128 left = operand(*(&node - node.operands[0]), inputs);
  return Int128{compare_numbers(node.op, left, operand(*(&node - node.operands[1]), inputs))};
}

Int128 Formula::call(const Node& node, const Inputs& inputs) {
  const Plan& callee = *node.callee;
  std::array<std::byte, (most_operands + 1) * 8> record;
  alignas(16) std::array<std::byte, 16> result;
  for (std::size_t index = 0; index < node.operand_count; ++index) {
    write(record.data() + callee.steps[index].offset,
          static_cast<std::uint64_t>(operand(*(&node - node.operands[index]), inputs)));
  }
  callee.thunk(callee.address, record.data(), result.data());
  return read_exactly(node.scalar, result.data());
}

Int128 Formula::value_of(const Node& node, const Inputs& inputs) {
  if (node.kind == Kind::operation && node.op <= Operator::logical_and) {
    const bool left = compared(*(&node - node.operands[0]), inputs) != 0;
    return Int128{left == (node.op == Operator::logical_or)
                      ? left
                      : compared(*(&node - node.operands[1]), inputs) != 0};
  }
  if (node.kind == Kind::negation) return Int128{operand(*(&node - 1), inputs) == 0};
  if (node.kind == Kind::real_comparison) {
    const double left = real_operand(*(&node - node.operands[0]), inputs);
    return Int128{compare_numbers(node.op, left, real_operand(*(&node - 1), inputs))};
  }
  if (node.kind == Kind::length)
    return inputs.lengths[static_cast<std::size_t>(node.number) * inputs.length_stride];
  if (node.kind == Kind::cell)
    return read_exactly(node.scalar, read_pointer(inputs.record + node.number));
  if (node.kind == Kind::result) return read_exactly(node.scalar, inputs.result);
  if (node.kind != Kind::operation || is_comparison(node.op)) return compared(node, inputs);
  const Int128 left = value_of(*(&node - node.operands[0]), inputs);
  const Int128 right = value_of(*(&node - node.operands[1]), inputs);
  return node.op == Operator::multiply ? left * right
         : node.op == Operator::add    ? left + right
                                       : left - right;
}

}  // namespace isthmus
