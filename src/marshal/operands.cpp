// What expressions see of a frame, and the calls that they make.
#include "marshal/frame.hpp"
#include "marshal/library.hpp"
#include "marshal/object.hpp"
#include "model/spelling.hpp"

namespace isthmus {

Result<Operand> Frame::value_of(const Expression& expression) {
  Operand value;
  if (evaluate(expression, *this, value)) return value;
  return Failure(*failure);
}

bool Frame::count(const Expression& expression, const Type& type, const Place& where,
                  std::size_t& counted) {
  Operand value;
  if (plan.result_length && &expression == plan.method->result.type.length) {
    value.integer = compute(*plan.result_length);
  } else if (!evaluate(expression, *this, value)) {
    return false;
  }
  if (value.integer < 0) return fail(where.wrong_length(type, 0, value.integer));
  if (value.integer > PTRDIFF_MAX / static_cast<Int128>(stride_of(type) + 1)) {
    return fail(where.fault(ErrorKind::overflow, "the length in `{}` is more than memory holds: {}",
                            spell(type), value.integer));
  }
  counted = static_cast<std::size_t>(value.integer);
  return true;
}

bool Frame::measure(const Step& step, std::size_t& length) {
  const Type& type = step.parameter->type;
  length = slot_of(step).length;
  if (length != Operand::unmeasured) return true;
  length = 0;
  const std::byte* memory = memory_of(step);
  const std::byte* elements = memory == nullptr ? nullptr : read_pointer(memory);
  if (elements == nullptr) return true;
  if (type.is_c_string() || type.nul_terminated) {
    length = count_until_zero(elements, stride_of(type));
    return true;
  }
  const Place where = place.parameter(*step.parameter);
  if (type.length != nullptr) {
    // Its own length may be what it is being measured for.
    slot_of(step).length = 0;
    const bool is_counted = count(*type.length, type, where, length);
    slot_of(step).length = Operand::unmeasured;
    return is_counted;
  }
  // A callback's `[T]`, whose length C passes where a call would compute `= len(…)`.
  for (const Step& other : plan.steps) {
    const Expression* computed = other.parameter->computed;
    if (computed != nullptr && computed->kind == ExpressionKind::length &&
        computed->operands[0]->kind == ExpressionKind::parameter &&
        &plan.steps[computed->operands[0]->index] == &step) {
      const auto index = static_cast<std::uint32_t>(&other - plan.steps.data());
      return count({.kind = ExpressionKind::parameter, .index = index}, type, where, length);
    }
  }
  return fail(where.fault(ErrorKind::unsupported, "the length of `{}` is not known", spell(type)));
}

bool Frame::measure_received(const Step& step, std::size_t& length) {
  const Parameter& parameter = *step.parameter;
  const Type& type = parameter.type;
  const Place where = place.parameter(parameter);
  const std::byte* elements = read_pointer(memory_of(step));
  if (parameter.is_cell()) slot_of(step).length = Operand::unmeasured;  // C may have moved it.
  if (elements == nullptr && type.length != nullptr && !type.nullable) {
    return count(*type.length, type, where, length);
  }
  if (!measure(step, length)) return false;
  if (parameter.used == nullptr) {
    if (parameter.is_allocated() && type.kind == TypeKind::string) {
      length = count_until_zero(elements, type.unit_size, length);
    }
    return true;
  }
  Operand used;
  if (!evaluate(*parameter.used, *this, used)) return false;
  if (used.integer < 0 || used.integer > Int128{length}) {
    return fail(where.fault(ErrorKind::value, "`used({})` is {}, but there is room for {}",
                            spell(*parameter.used), used.integer, counted(length, "element")));
  }
  length = static_cast<std::size_t>(used.integer);
  return true;
}

bool Frame::check_used() {
  const auto is_honest = [&](std::uint32_t index) {
    const Step& step = plan.steps[index];
    const Parameter& output = *step.parameter;
    if (output.used == nullptr) return true;
    Operand used;
    if (!evaluate(*output.used, *this, used)) return false;
    const std::size_t given = slot_of(step).taken;
    return (used.integer >= 0 && used.integer <= Int128{given}) ||
           fail(place.parameter(output).fault(ErrorKind::value, "`used({})` is {}, but it gave {}",
                                              spell(*output.used), used.integer,
                                              counted(given, "element")));
  };
  if (std::ranges::all_of(plan.outputs, is_honest)) return true;
  for (const std::uint32_t index : plan.outputs) {
    const Step& step = plan.steps[index];
    if (std::byte* memory = step.parameter->type.is_integer() ? memory_of(step) : nullptr)
      write_integer(step.scalar, memory, 0);
  }
  return false;
}

bool Frame::operand_at(const Type& type, const std::byte* memory, Operand& value) {
  if (type.kind == TypeKind::unit) {
    value = {};
  } else if (type.kind == TypeKind::structure || type.kind == TypeKind::array) {
    value = Operand::of_address(memory);
  } else if (type.scalar == Scalar::pointer) {
    value = Operand::of_address(read_pointer(memory));
  } else if (is_real(type.scalar)) {
    value = Operand::of_real(static_cast<double>(read_real(type.scalar, memory)));
  } else {
    const Integer integer = read_integer(type.scalar, memory);
    value = Operand::of_integer(static_cast<Int128>(integer.bits));
    if (value.integer < 0 && !integer.is_negative) {
      return fail(
          place.fault(ErrorKind::overflow, "{} is too large for an expression", integer.bits));
    }
  }
  if (type.is_character_array()) {
    value.sort = Sort::text;
    value.length = count_until_zero(memory, 1, type.size());
  } else if (type.kind == TypeKind::string && type.unit_size == 1) {
    value.sort = Sort::text;
    value.is_terminated = type.length == nullptr;
  }
  return true;
}

bool Frame::operand_of(const Step& step, Operand& value) {
  const Parameter& parameter = *step.parameter;
  const std::byte* memory = parameter.allocates_handle() ? record + step.offset : memory_of(step);
  if (memory == nullptr) {
    return fail(place.parameter(parameter).fault(ErrorKind::value, "C gave NULL for its address"));
  }
  if (!operand_at(parameter.type, memory, value)) return false;
  value.handle = slot_of(step).handle;
  return !parameter.type.is_sequence() || measure(step, value.length);
}

bool Frame::read_field(const Expression& expression, Operand& value) {
  if (!evaluate(*expression.operands[0], *this, value)) return false;
  if (!value.is_true()) {
    reject(expression, ErrorKind::value, "reads a field of null");
    return false;
  }
  const Field& field = *expression.member->field;
  const std::byte* memory =
      static_cast<const std::byte*>(value.address) + expression.member->offset;
  if (field.bits) {
    value = Operand::of_integer(static_cast<Int128>(read_bits(field, memory).bits));
    return true;
  }
  auto* at = const_cast<std::byte*>(memory);
  return operand_in({field.type, at, expression.member->holder, at - field.offset}, value);
}

bool Frame::operand_in(const PointerSlot& slot, Operand& value) {
  if (!operand_at(slot.type, slot.memory, value)) return false;
  if (slot.type.is_sequence())
    value.length =
        value.is_true() ? static_cast<std::size_t>(std::max<Int128>(slot.length(), 0)) : 0;
  return true;
}

bool Frame::read_variable(const Variable& variable, Operand& value) {
  Library& home = plan.library->home_of(variable);
  Result<std::byte*> address;
  if (invocation.elsewhere != nullptr) {
    invocation.elsewhere->run([&] { address = home.find(variable); });  // It may be thread-local.
  } else {
    address = home.address_of(variable);
  }
  return address ? operand_in({variable.type, *address}, value) : fail(std::move(address.error()));
}

bool Frame::read_length(const Expression& measured, Operand& value) {
  std::size_t length = 0;
  if (measured.kind == ExpressionKind::parameter) {
    if (!measure(plan.steps[measured.index], length)) return false;
  } else {
    if (!evaluate(measured, *this, value)) return false;
    if (value.is_true()) length = value.length;
  }
  value = Operand::of_integer(length);
  return true;
}

/// The call's own handles come first, even one that it has just made, and then their parents.
bool Frame::read_nearest(const Handle& type, Operand& value) {
  const auto is_it = [&](const Step& step) {
    const Parameter& parameter = *step.parameter;
    return parameter.type.handle == &type && parameter.ownership != Ownership::consumed &&
           operand_of(step, value) && (value.sort == Sort::integer || value.is_true());
  };
  if (std::ranges::any_of(plan.steps, is_it) || is_it(plan.result)) return true;
  for (const Step& step : plan.steps) {
    HandleState* passed = slot_of(step).handle;
    HandleState* parent = passed == nullptr ? nullptr : nearest_parent(*passed, type);
    if (parent != nullptr)
      return operand_at(type.type, reinterpret_cast<std::byte*>(&parent->value), value);
  }
  value = Operand::of_address(nullptr);
  return type.form != HandleForm::integer ||
         fail(place.fault(ErrorKind::value, "the call has no `{}`", type.name));
}

bool Frame::call(const Expression& expression, Operand& value) {
  // Binding a plan binds every function that its expressions call.
  const Plan& callee = *std::ranges::find(plan.callees, expression.callee,
                                          &decltype(plan.callees)::value_type::first)
                            ->second;
  // It shares this call's scratch, so what it returns lasts as long as this call.
  Frame inner(callee, scratch, invocation);
  auto argument = expression.operands.begin();
  bool is_done = true;
  for (const Step& step : inner.plan.steps) {
    const Parameter& parameter = *step.parameter;
    if (!is_done || !parameter.is_visible()) continue;
    if (!evaluate(**argument++, *this, value)) return false;
    is_done = inner.assign(value, parameter.type, inner.record + step.offset, inner.slot_of(step),
                           inner.place.parameter(parameter));
  }
  if (is_done && inner.prepare()) {
    inner.invoke(inner.plan.address);
    is_done = inner.check_status();
    if (inner.plan.receives_owned) inner.release_owned_at_end(!is_done);
    const Step& output =
        inner.plan.outputs.empty() ? inner.plan.result : inner.plan.steps[inner.plan.outputs[0]];
    if (is_done && inner.operand_of(output, value) &&
        (!output.parameter->type.is_sequence() || output.parameter->is_result ||
         inner.measure_received(output, value.length)))
      return true;
  }
  return fail(about(plan.name, std::move(*inner.failure)).value());
}

bool Frame::read(const Expression& expression, Operand& value) {
  switch (expression.kind) {
    case ExpressionKind::parameter: return operand_of(plan.steps[expression.index], value);
    case ExpressionKind::variable: return read_variable(*expression.variable, value);
    case ExpressionKind::result: return operand_of(plan.result, value);
    case ExpressionKind::field: return read_field(expression, value);
    case ExpressionKind::length: return read_length(*expression.operands[0], value);
    case ExpressionKind::call: return call(expression, value);
    case ExpressionKind::nearest_handle: return read_nearest(*expression.type->handle, value);
    default: value = Operand::of_integer(error_number); return true;
  }
}

void Frame::reject(const Expression& expression, ErrorKind kind, std::string_view cause) {
  const auto owns = [&](const Step& step) {
    const auto is_it = [&](const Expression& node) { return &node == &expression; };
    return mentions(step.parameter->computed, is_it) ||
           mentions(step.parameter->type.length, is_it);
  };
  const auto owner = std::ranges::find_if(plan.steps, owns);
  fail((owner == plan.steps.end() ? place : place.parameter(*owner->parameter))
           .fault(kind, "`{}` {}", spell(expression), cause));
}

}  // namespace isthmus
