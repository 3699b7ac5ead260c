#include "marshal/plan.hpp"

#include <algorithm>

#include "marshal/library.hpp"
#include "marshal/memory.hpp"
#include "marshal/plan_copies.hpp"

namespace isthmus {
namespace {

bool is_word_integer(const Type& type) { return type.is_word() && type.is_integer(); }

Op scalar_op(Scalar scalar) {
  if (scalar == Scalar::boolean) return Op::boolean;
  if (size_of(scalar) > 8) return Op::general;
  if (is_integer(scalar)) return Op::integer;
  return scalar == Scalar::f32 ? Op::f32 : Op::f64;
}

Op value_op(const Type& type) {
  switch (type.kind) {
    case TypeKind::scalar: return scalar_op(type.scalar);
    case TypeKind::raw_pointer:  // Its usual argument is a `Ptr` that an earlier call gave.
    case TypeKind::pointer: return type.nullable ? Op::pointer : Op::general;
    case TypeKind::handle:
      return type.handle->underlying.kind == TypeKind::structure && type.handle->underlying.pins()
                 ? Op::general
                 : Op::handle;
    case TypeKind::string:
      if (type.unit_size != 1) return Op::general;
      return type.length == nullptr ? Op::text : Op::sized_text;
    case TypeKind::buffer:
      return type.element->pins() || type.nul_terminated ? Op::general : Op::buffer;
    case TypeKind::structure: return type.pins() ? Op::general : Op::struct_value;
    case TypeKind::reference:
      return type.element->kind == TypeKind::structure && !type.element->pins() ? Op::struct_pointer
                                                                                : Op::general;
    default: return Op::general;
  }
}

void plan_computed(Step& step, const Method& method, const Parameter& parameter) {
  const Expression& computed = *parameter.computed;
  const Type& type = parameter.type;
  if (parameter.direction != Direction::in) return;
  if (computed.is_constant &&
      (is_word_integer(type) || type.kind == TypeKind::pointer || type.is_c_string())) {
    step.op = Op::constant;
    step.bits = computed.value.as_address();
  } else if (is_word_integer(type) && computed.kind == ExpressionKind::length &&
             computed.operands[0]->kind == ExpressionKind::parameter &&
             method.parameters[computed.operands[0]->index].is_visible()) {
    step.op = Op::length;
    step.measured = computed.operands[0]->index;
  }
}

Step plan_step(const Method& method, const Parameter& parameter, std::uint32_t offset) {
  const Type& type = parameter.type;
  Step step{.scalar = type.scalar,
            .nullable = type.nullable,
            .is_big = type.is_big,
            .is_writable = type.access == Access::mut,
            .is_visible = parameter.is_visible(),
            .is_shown = parameter.is_shown(),
            .offset = offset,
            .parameter = &parameter};
  if (is_word_integer(type)) step.range = WordRange(range_of(type));
  if (parameter.computed != nullptr) {
    plan_computed(step, method, parameter);
  } else if (parameter.direction == Direction::out) {
    if (type.is_word()) step.op = Op::out_scalar;
  } else if (parameter.direction == Direction::inout) {
    if (is_word_integer(type)) step.op = Op::inout_integer;
  } else if (parameter.ownership == Ownership::scoped) {
    step.op = Op::scoped_callback;
  } else if (parameter.ownership == Ownership::unstated ||
             (parameter.is_result && type.kind == TypeKind::string)) {
    step.op = value_op(type);
    if (type.kind == TypeKind::handle) {
      step.handle = type.handle;
    } else {
      step.element = type.element != nullptr ? type.element : &type;
      step.size = step.element->size();
      step.alignment_mask = type.element != nullptr ? type.element->alignment() - 1 : 0;
    }
  }
  return step;
}

/// `text: string(n), n = len(text)` cannot disagree.
bool is_length_settled(const Plan& plan, std::uint32_t index) {
  const Parameter& parameter = *plan.steps[index].parameter;
  const Expression* length = parameter.type.length;
  if (length == nullptr || parameter.direction == Direction::out) return true;
  return length->kind == ExpressionKind::parameter && plan.steps[length->index].op == Op::length &&
         plan.steps[length->index].measured == index;
}

/// A fast tier compares a length with a constant or with an integer argument.
bool is_length_simple(const Plan& plan, const Step& step) {
  const Type& type = step.parameter->type;
  if (type.length == nullptr || type.fixed_length || step.parameter->direction == Direction::out)
    return true;
  if (type.length->kind != ExpressionKind::parameter) return false;
  const Op source = plan.steps[type.length->index].op;
  return source == Op::integer || source == Op::length || source == Op::constant;
}

void add_step(Plan& plan, const Parameter& parameter) {
  if (parameter.is_returned()) plan.outputs.push_back(plan.steps.size());
  Step& step = plan.steps.emplace_back(plan_step(*plan.method, parameter, plan.record_size));
  if (!plan.takes_shortcuts) step.op = Op::general;
  step.argument = static_cast<std::uint16_t>(plan.visible);
  plan.record_size += parameter.direction == Direction::in ? parameter.type.size() : pointer_size;
  plan.visible += step.is_visible ? 1 : 0;
  plan.shown += step.is_shown ? 1 : 0;
  plan.has_mut_pointers |= step.is_writable && parameter.type.element->pins();
  plan.receives_owned |= parameter.ownership == Ownership::owned;
  plan.gives_or_keeps |= parameter.ownership == Ownership::consumed ||
                         parameter.ownership == Ownership::kept ||
                         parameter.ownership == Ownership::released;
}

void plan_preparations(Plan& plan) {
  for (std::uint32_t index = 0; index < plan.steps.size(); ++index) {
    const Step& step = plan.steps[index];
    plan.checks_lengths |= !is_length_settled(plan, index);
    plan.revisits_lengths |=
        plan.checks_lengths || (step.op == Op::length && step.measured > index);
  }
  for (const Preparation& each : plan.method->preparations) {
    const bool has_op =
        each.kind == Preparation::Kind::compute && plan.steps[each.index].op != Op::general;
    if (!has_op) plan.preparations.push_back(each);
  }
  plan.requirements.resize(plan.method->requirements.size());
  plan.needs_preparing =
      plan.visible < plan.steps.size() || !plan.preparations.empty() || plan.checks_lengths;
}

void plan_result(Plan& plan) {
  const Parameter& result = plan.method->result;
  plan.result = plan_step(*plan.method, result, 0);
  if (!plan.takes_shortcuts) plan.result.op = Op::general;
  plan.result.size = result.type.size();
  plan.returns_result = plan.method->returns_result();
  plan.receives_owned |= result.ownership == Ownership::owned;
  plan.result_size = align_up(result.type.size() + 1, 16);
  plan.result_alignment = std::max(result.type.alignment(), 16U);
}

void plan_status(Plan& plan, const Method& method) {
  const Success& success = method.success;
  if (is_word_integer(method.result.type) &&
      std::ranges::all_of(success.ok, &Expression::is_constant)) {
    for (const Expression* ok : success.ok) {
      plan.ok_values.push_back(static_cast<std::int64_t>(ok->value.integer));
    }
  }
  plan.has_status = !plan.ok_values.empty();
  if (plan.has_status) plan.ok_pair = {plan.ok_values.front(), plan.ok_values.back()};
  const auto note = [&](const Expression& node) {
    if (node.kind == ExpressionKind::nearest_handle)
      plan.message_handles.push_back(node.type->handle);
  };
  for_each_node(success.code, note);
  for_each_node(success.message, note);
  for (const Expression* ok : success.ok) for_each_node(ok, note);
}

/// A `thread_safe` handle's message may be read from a parent that has to be taken first.
bool needs_parent(const Plan& plan) {
  return !plan.message_handles.empty() && std::ranges::any_of(plan.steps, [](const Step& step) {
    const Handle* handle = step.parameter->type.handle;
    return handle != nullptr && handle->thread_safe;
  });
}

bool can_serve_fast(const Plan& plan) {
  const auto is_simple = [](const Step& step) {
    const Type& type = step.parameter->type;
    const bool is_ref_to_scalar =
        type.kind == TypeKind::reference && type.access == Access::ref && type.element->is_word();
    return step.parameter->direction == Direction::in &&
           (!step.is_shown || step.op <= Op::pointer ||
            (is_ref_to_scalar && step.is_visible &&
             step.parameter->ownership == Ownership::unstated));
  };
  return plan.takes_shortcuts && plan.shown <= fast_limits::shown &&
         std::ranges::all_of(plan.steps, is_simple) &&
         (plan.result.op <= Op::pointer || !plan.returns_result) && plan.method->success.ok.empty();
}

/// What the copying tier and the simpler ones all need.
bool suits_fast_tiers(const Plan& plan) {
  const bool is_judged_simply =
      plan.ok_condition || plan.method->success.ok.size() == plan.ok_values.size();
  return is_judged_simply && !plan.guest.reports && !plan.method->concurrent &&
         !plan.gives_or_keeps && !needs_parent(plan) &&
         plan.steps.size() <= fast_limits::parameters && plan.record_size <= fast_limits::record &&
         plan.result_size <= fast_limits::result && plan.result_alignment == 16 &&
         (plan.returns_result || plan.result.release == nullptr) &&
         (!plan.needs_guard || plan.can_be_guarded) &&
         std::ranges::all_of(plan.steps, [&](auto& step) { return is_length_simple(plan, step); });
}

bool has_fast_result(const Plan& plan) {
  const Type& type = plan.method->result.type;
  const Op op = plan.result.op;
  const bool is_copied_run =
      op == Op::sized_text || (op == Op::buffer && type.element->comes_as_bytes());
  return op <= Op::text || op == Op::struct_value || type.kind == TypeKind::unit ||
         (is_copied_run && plan.result_length && plan.result.release == nullptr);
}

bool can_be_guarded(const Plan& plan) {
  const auto count = [&](Op op) {
    return static_cast<std::size_t>(std::ranges::count(plan.steps, op, &Step::op));
  };
  return count(Op::handle) <= fast_limits::guarded_handles && count(Op::scoped_callback) <= 1 &&
         count(Op::struct_pointer) == 0;
}

Tier choose_tier(const Plan& plan) {
  const auto is_formula = [&](const Preparation& each) {
    return each.kind == Preparation::Kind::require && plan.requirements[each.index].has_value();
  };
  if (!suits_fast_tiers(plan) || !std::ranges::all_of(plan.preparations, is_formula) ||
      !has_fast_result(plan) || plan.outputs.size() > fast_limits::outputs) {
    return Tier::general;
  }
  const Op widest =
      plan.steps.empty() ? Op::integer : std::ranges::max(plan.steps, {}, &Step::op).op;
  if (widest == Op::general) return Tier::general;
  if (plan.needs_guard) return Tier::guarded;
  if (widest > Op::handle || plan.has_checks) return Tier::memory;
  if (plan.steps.empty()) return Tier::no_arguments;
  return widest == Op::integer ? Tier::integers : Tier::values;
}

/// It takes the ops of `Tier::values`, and encoded values among them.
bool fits_encoded_tier(const Plan& plan) {
  const Method& method = *plan.method;
  const auto is_encoded = [](const Step& step) {
    return step.parameter->type.kind == TypeKind::encoded &&
           step.parameter->type.encoding != Encoding::json;
  };
  const auto fits = [&](const Step& step) { return step.op <= Op::handle || is_encoded(step); };
  return plan.tier == Tier::general && !plan.needs_preparing && !plan.changes_lifetimes &&
         !method.blocking && method.success.ok.empty() &&
         plan.steps.size() <= fast_limits::parameters &&
         (is_encoded(plan.result) || std::ranges::any_of(plan.steps, is_encoded)) &&
         std::ranges::all_of(plan.steps, fits) &&
         (is_encoded(plan.result) || plan.result.op <= Op::boolean ||
          method.result.type.kind == TypeKind::unit);
}

void compile_formulas(Plan& plan) {
  const Method& method = *plan.method;
  const auto compile = [&](const Expression* expression) {
    return expression != nullptr ? Formula::compile(plan, *expression) : std::nullopt;
  };
  std::ranges::transform(method.requirements, plan.requirements.begin(), compile);
  plan.result_length = compile(method.result.type.length);
  if (method.success.ok.size() == 1 && !method.success.ok[0]->is_constant)
    plan.ok_condition = compile(method.success.ok[0]);
  for (const Preparation& each : plan.preparations) {
    if (each.kind == Preparation::Kind::require) continue;
    const Parameter& parameter = method.parameters[each.index];
    const bool is_computed = each.kind == Preparation::Kind::compute;
    plan.formulas.resize(plan.steps.size());
    plan.formulas[each.index] = {compile(is_computed ? parameter.computed : parameter.type.length),
                                 compile(parameter.used)};
  }
}

Yield choose_yield(const Plan& plan) {
  if (!plan.outputs.empty() || plan.ok_values.size() > plan.ok_pair.size()) return Yield::other;
  if (!plan.returns_result) return Yield::nothing;
  if (plan.result.op == Op::integer) return Yield::integer;
  return plan.result.op == Op::f64 ? Yield::f64 : Yield::other;
}

}  // namespace

std::shared_ptr<const Plan> Plan::share() const { return {library->shared_from_this(), this}; }

void derive_plan(Plan& plan, const Method& method, bool takes_shortcuts) {
  plan.method = &method;
  plan.takes_shortcuts = takes_shortcuts;
  plan.blocking = method.blocking;
  plan.reads_errno = method.reads_errno;
  plan.steps.reserve(method.parameters.size());
  for (const Parameter& parameter : method.parameters) add_step(plan, parameter);
  for (const Anchor& anchor : method.invalidates) plan.steps[anchor.index].is_invalidated = true;
  plan.changes_lifetimes = plan.gives_or_keeps || !method.invalidates.empty();
  plan_preparations(plan);
  plan_result(plan);
  plan_status(plan, method);
  plan.serves_fast = can_serve_fast(plan);
}

void choose_shortcuts(Plan& plan) {
  const Method& method = *plan.method;
  if (!plan.takes_shortcuts) return;
  compile_formulas(plan);
  plan.has_checks =
      plan.reads_errno || !plan.requirements.empty() || plan.result_length || plan.ok_condition;
  plan.takes_handle_simply = !plan.gives_or_keeps && !method.concurrent && !needs_parent(plan);
  plan.can_be_guarded = can_be_guarded(plan);
  plan.needs_guard =
      method.blocking || std::ranges::count(plan.steps, Op::scoped_callback, &Step::op) > 0;
  plan.tier = choose_tier(plan);
  plan.has_encoded_tier = fits_encoded_tier(plan);
  plan.yield = choose_yield(plan);
  plan.has_copying_tier = suits_fast_tiers(plan) && plan_copies(plan, has_fast_result(plan));
}

}  // namespace isthmus
