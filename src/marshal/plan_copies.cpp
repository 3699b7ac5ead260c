#include "marshal/plan_copies.hpp"

#include <algorithm>

namespace isthmus {
namespace {

bool is_copyable(const Type& type) {
  const bool is_value = type.kind == TypeKind::scalar || type.kind == TypeKind::structure;
  return is_value && !type.pins() && type.alignment() <= 16 && type.size() > 0;
}

/// It can be tried and given up, since it has no effect.
bool is_pure(const std::optional<Formula>& formula) { return formula && !formula->calls_c(); }

bool is_new_handle(const Parameter& parameter) {
  return parameter.ownership == Ownership::owned && parameter.type.kind == TypeKind::handle &&
         (parameter.is_result || parameter.direction == Direction::out) &&
         parameter.type.handle->form == HandleForm::opaque && parameter.needs.empty();
}

Copy copy_of(Step& step, const Type& copied, Copy copy) {
  if (!is_copyable(copied)) return Copy::none;
  step.element = &copied;
  if (!step.parameter->is_result) step.size = copied.size();
  return copy;
}

Copy plan_out_run(Step& step, const Plan::Formulas& formulas) {
  const Type& type = step.parameter->type;
  if (!is_pure(formulas.before) || (step.parameter->used != nullptr && !is_pure(formulas.used)))
    return Copy::none;
  if (type.kind == TypeKind::string)
    return step.size = 1, type.unit_size == 1 ? Copy::out_run : Copy::none;
  const Type& element = *type.element;
  step.is_bytes = element.comes_as_bytes();
  return element.is_word() ? copy_of(step, element, Copy::out_run) : Copy::none;
}

Copy plan_copy(const Plan& plan, Step& step, std::size_t index) {
  const Parameter& parameter = *step.parameter;
  const Type& type = parameter.type;
  if (is_new_handle(parameter)) return Copy::new_handle;
  if (parameter.ownership != Ownership::unstated || step.is_writable) return Copy::none;
  if (parameter.computed != nullptr) {
    const bool is_formula =
        step.op == Op::general && type.is_integer() && is_pure(plan.formulas[index].before);
    return is_formula ? Copy::computed : Copy::none;
  }
  if (parameter.direction == Direction::out && parameter.is_allocated())
    return type.length != nullptr ? plan_out_run(step, plan.formulas[index]) : Copy::none;
  if (parameter.direction != Direction::in) {
    if (step.op != Op::general) return Copy::none;
    return copy_of(step, type,
                   parameter.direction == Direction::out ? Copy::out_value : Copy::pointee);
  }
  switch (type.kind) {
    case TypeKind::scalar:
      return step.op == Op::general ? copy_of(step, type, Copy::value) : Copy::none;
    case TypeKind::structure: return copy_of(step, type, Copy::value);
    case TypeKind::reference: return copy_of(step, *type.element, Copy::pointee);
    case TypeKind::buffer:
      return type.nul_terminated ? Copy::none : copy_of(step, *type.element, Copy::list);
    case TypeKind::string:
      if (type.unit_size == 1 || type.length != nullptr || parameter.is_result) return Copy::none;
      step.size = type.unit_size;
      return Copy::wide_text;
    default: return Copy::none;
  }
}

bool plan_result_copy(Plan& plan) {
  Step& result = plan.result;
  result.copy = plan_copy(plan, result, 0);
  if (result.copy == Copy::list) return result.element->is_word() && plan.result_length;
  return result.copy <= Copy::pointee || result.copy == Copy::new_handle;
}

const Step* find_new_handle(const Plan& plan) {
  if (plan.result.copy == Copy::new_handle) return &plan.result;
  const auto output = std::ranges::find(plan.steps, Copy::new_handle, &Step::copy);
  return output != plan.steps.end() ? &*output : nullptr;
}

}  // namespace

bool plan_copies(Plan& plan, bool has_fast_result) {
  bool adds_something = plan.tier == Tier::general;
  for (std::size_t index = 0; index < plan.steps.size(); ++index) {
    Step& step = plan.steps[index];
    step.copy = plan_copy(plan, step, index);
    if (step.op == Op::general && step.copy == Copy::none) return false;
    adds_something |= step.copy != Copy::none;
  }
  if (!has_fast_result && !plan_result_copy(plan)) return false;
  const Step* new_handle = find_new_handle(plan);
  // A new handle is all that is given, so that nothing can fail once it has its value.
  const std::size_t given = plan.outputs.size() + (plan.returns_result ? 1 : 0);
  if (!adds_something || (new_handle != nullptr && given != 1) ||
      plan.outputs.size() > fast_limits::copied_outputs ||
      !std::ranges::all_of(plan.requirements, is_pure))
    return false;
  plan.new_handle = new_handle;
  return true;
}

}  // namespace isthmus
