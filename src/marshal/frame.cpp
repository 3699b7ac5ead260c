// Preparing a call, and judging its status.
#include "marshal/frame.hpp"

#include <algorithm>
#include <cstdio>
#include <system_error>

#include "model/spelling.hpp"
#include "support/unicode.hpp"

namespace isthmus {
namespace {

/// The values that a failed requirement looked at, such as " (n = 9, len(data) = 4)".
std::string show_inputs(Frame& frame, const Expression& requirement) {
  std::vector<std::string> shown;
  for_each_node(&requirement, [&](const Expression& node) {
    const bool is_input = node.kind == ExpressionKind::parameter ||
                          (node.kind == ExpressionKind::length && !node.is_constant &&
                           node.operands[0]->kind == ExpressionKind::parameter);
    if (!is_input || (node.sort != Sort::integer && node.sort != Sort::real)) return;
    const auto value = frame.value_of(node);
    std::string entry = text("{} = {}", spell(node), value ? spell(*value) : "?");
    if (std::ranges::find(shown, entry) == shown.end()) shown.push_back(std::move(entry));
  });
  return shown.empty() ? "" : text(" ({})", join(shown, ", "));
}

/// A library's message is shown even if it is in another encoding.
std::string as_utf8(std::string_view bytes) {
  return find_invalid_utf8(bytes) ? string_literal(bytes) : std::string(bytes);
}

}  // namespace

std::byte* Frame::make_cell(const Step& step) {
  const Type& type = step.parameter->type;
  std::byte* cell =
      scratch.allocate(std::max<std::size_t>(type.size(), 8), std::max(type.alignment(), 8U), true);
  write(record + step.offset, cell);
  return cell;
}

std::byte* Frame::make_room(const Step& step, std::size_t length) {
  const Type& type = step.parameter->type;
  const std::size_t stride = stride_of(type);
  const std::uint32_t alignment = type.element != nullptr ? type.element->alignment() : 1;
  const Uint128 size = (Uint128{length} + 1) * stride;
  const bool is_in_place = make_bytes != nullptr && step.parameter->is_allocated() &&
                           step.parameter->direction == Direction::out &&
                           step.parameter->is_returned() && type.element != nullptr &&
                           type.element->comes_as_bytes() && length >= fast_limits::copies / 2;
  std::byte* room = size > PTRDIFF_MAX ? nullptr
                    : is_in_place      ? make_bytes(scratch, length, slot_of(step).held)
                                       : scratch.try_allocate(static_cast<std::size_t>(size),
                                                              std::max(alignment, 16U), true);
  if (room == nullptr) {
    fail(place.parameter(*step.parameter).no_memory(length, stride));
    return nullptr;
  }
  write(record + step.offset, room);
  slot_of(step).length = length;
  return room;
}

/// For the hidden parameters that depend on no expression. False if a length does not fit.
bool Frame::fill(const Step& step) {
  const Parameter& parameter = *step.parameter;
  if (step.op == Op::constant) {
    write_word(size_of(step.scalar), record + step.offset, step.bits);
  } else if (step.op == Op::length) {
    std::size_t length = 0;
    if (!measure(plan.steps[step.measured], length) ||
        !step.range.admits(static_cast<std::int64_t>(length)))
      return false;
    write_word(size_of(step.scalar), record + step.offset, length);
  } else if (parameter.direction == Direction::out && parameter.is_cell() &&
             !parameter.allocates_handle()) {
    make_cell(step);
  }
  return true;
}

bool Frame::refuse(const Expression& requirement) {
  return fail(place.fault(ErrorKind::value, "the arguments break `requires({})`{}",
                          spell(requirement), show_inputs(*this, requirement)));
}

bool Frame::run(const Preparation& preparation) {
  Operand value;
  if (preparation.kind == Preparation::Kind::require) {
    const Expression& requirement = *plan.method->requirements[preparation.index];
    if (const auto& formula = plan.requirements[preparation.index])
      return compute(*formula) != 0 || refuse(requirement);
    return evaluate(requirement, *this, value) && (value.is_true() || refuse(requirement));
  }
  const Step& step = plan.steps[preparation.index];
  const Parameter& parameter = *step.parameter;
  const Place where = place.parameter(parameter);
  if (preparation.kind == Preparation::Kind::allocate) {
    std::size_t length = 0;
    return count(*parameter.type.length, parameter.type, where, length) &&
           make_room(step, length) != nullptr;
  }
  if (!evaluate(*parameter.computed, *this, value)) return false;
  std::byte* memory = parameter.is_cell() ? make_cell(step) : record + step.offset;
  return assign(value, parameter.type, memory, slot_of(step), where) &&
         (parameter.direction == Direction::in || make_private(step));
}

bool Frame::make_private(const Step& step) {
  const Type& type = step.parameter->type;
  if (!type.is_sequence()) return true;
  std::byte* memory = memory_of(step);
  const std::byte* shared = read_pointer(memory);
  if (shared == nullptr) return true;
  std::byte* cell = read_pointer(record + step.offset);
  const std::size_t length = slot_of(step).length;
  std::byte* room = make_room(step, length);
  if (room == nullptr) return false;
  std::memcpy(room, shared, length * stride_of(type));
  write(record + step.offset, cell);
  write(memory, room);
  return true;
}

bool Frame::check_lengths() {
  for (const Step& step : plan.steps) {
    const Type& type = step.parameter->type;
    if (type.length == nullptr || step.parameter->direction == Direction::out ||
        read_pointer(memory_of(step)) == nullptr) {
      continue;
    }
    const Place where = place.parameter(*step.parameter);
    const std::size_t length = slot_of(step).length;
    std::size_t wanted = 0;
    if (!count(*type.length, type, where, wanted)) return false;
    if (!type.admits_length(length, wanted)) return fail(where.wrong_length(type, length, wanted));
  }
  return true;
}

bool Frame::prepare() {
  bool is_filled = true;
  for (const Step& step : plan.steps) is_filled &= step.is_visible || fill(step);
  // Without the shortcuts, a fault is met in its declared order.
  for (const Preparation& preparation : is_filled ? plan.preparations : plan.method->preparations) {
    if (!run(preparation)) return false;
  }
  return !plan.checks_lengths || check_lengths();
}

bool Frame::assign_sequence(const Operand& value, const Type& type, std::byte* memory, Slot& slot,
                            const Place& where) {
  slot.length = value.length;
  if (!type.is_c_string() || value.sort != Sort::text) {
    return true;
  }
  if (const std::size_t at = value.as_text().find('\0'); at != std::string_view::npos) {
    return fail(where.embedded_nul(at));
  }
  if (value.is_terminated) return true;
  std::byte* copy = scratch.allocate(value.length + 1, 1, true);
  std::memcpy(copy, value.address, value.length);
  write(memory, copy);
  return true;
}

bool Frame::assign(const Operand& value, const Type& type, std::byte* memory, Slot& slot,
                   const Place& where) {
  if (type.kind == TypeKind::structure) {
    std::memcpy(memory, value.address, type.size());
    return true;
  }
  slot.handle = static_cast<HandleState*>(value.handle);
  if (is_real(type.scalar)) {
    const long double real =
        value.sort == Sort::real ? value.real : static_cast<long double>(value.integer);
    return write_real(type.scalar, memory, real) || fail(where.out_of_range(real, type));
  }
  if (type.scalar != Scalar::pointer) {
    const IntegerRange range = range_of(type.scalar);
    if (!range.holds(value.integer)) return fail(where.out_of_range(spell(value), type, range));
    write_integer(type.scalar, memory, static_cast<Uint128>(value.integer));
    return true;
  }
  if (type.kind == TypeKind::reference &&
      (value.sort == Sort::integer || value.sort == Sort::real)) {
    std::byte* cell = scratch.allocate(type.element->size(), 16);
    write(memory, cell);
    return assign(value, *type.element, cell, slot, where);
  }
  write(memory, value.as_address());
  if (value.as_address() == 0) {
    slot.length = 0;
    return type.nullable ||
           fail(where.fault(ErrorKind::value, "a `{}` cannot be null", spell(type)));
  }
  return !type.is_sequence() || assign_sequence(value, type, memory, slot, where);
}

bool Frame::needs_its_thread() const {
  const auto reaches_c = [](const Expression* expression) {
    return mentions(expression, [](const Expression& node) {
      return node.callee != nullptr || node.variable != nullptr ||
             node.kind == ExpressionKind::field;
    });
  };
  const auto is_left_in_c = [&](const Step& step) {
    const Parameter& parameter = *step.parameter;
    const Type& type = parameter.is_allocated() && parameter.type.element != nullptr
                           ? *parameter.type.element
                           : parameter.type;
    const bool is_in_hand = (!type.pins() && type.kind != TypeKind::encoded) ||
                            type.kind == TypeKind::unit || type.kind == TypeKind::handle ||
                            (parameter.is_allocated() && type.kind == TypeKind::string);
    return !is_in_hand || reaches_c(parameter.used) || reaches_c(parameter.type.length);
  };
  const Success& success = plan.method->success;
  const bool has_succeeded = plan.has_status && plan.is_ok(read_word(plan.result.scalar, result));
  return (!has_succeeded && (reaches_c(success.code) || reaches_c(success.message) ||
                             std::ranges::any_of(success.ok, reaches_c))) ||
         is_left_in_c(plan.result) || std::ranges::any_of(plan.outputs, [&](std::uint32_t index) {
           return is_left_in_c(plan.steps[index]);
         });
}

bool Frame::judge_status() {
  const auto& oks = plan.method->success.ok;
  if (!plan.ok_values.empty()) {
    return plan.is_ok(read_word(plan.result.scalar, result)) || fail(status_error());
  }
  if (plan.ok_condition)
    return (is_ok ? *is_ok : compute(*plan.ok_condition) != 0) || fail(status_error());
  Operand value;
  if (!(oks[0]->is_constant ? operand_of(plan.result, value) : evaluate(*oks[0], *this, value))) {
    return false;
  }
  const auto matches = [&](const Expression* ok) { return are_equal(ok->value, value); };
  return (oks[0]->is_constant ? std::ranges::any_of(oks, matches) : value.is_true()) ||
         fail(status_error());
}

Error Frame::status_error() {
  const Success& success = plan.method->success;
  const Type& type = plan.method->result.type;
  const bool is_code = type.kind != TypeKind::unit && type.kind != TypeKind::structure &&
                       !is_real(type.scalar) && type.size() <= 8;
  Error error{.kind = ErrorKind::status};
  error.code = success.from_errno ? error_number : is_code ? read_word(type.scalar, result) : 0;

  // A code or a message that cannot be had must not hide the failure.
  Operand code;
  const bool is_stated = success.code != nullptr && evaluate(*success.code, *this, code);
  if (is_stated) error.code = static_cast<std::int64_t>(code.integer);
  const bool is_errno = success.from_errno && !is_stated;
  std::string reason;
  if (success.from_errno)
    reason =
        error_number != 0 ? std::generic_category().message(error_number) : "no cause was given";
  if (Operand message; success.message != nullptr && evaluate(*success.message, *this, message) &&
                       message.is_true()) {
    reason = as_utf8(message.as_text());
  }
  const bool is_null = !is_errno && !is_stated && type.scalar == Scalar::pointer && error.code == 0;
  error.message =
      concat({plan.name, " failed with ",
              is_null    ? "NULL"
              : is_errno ? "errno "
                         : "status ",
              is_null ? "" : std::to_string(error.code), reason.empty() ? "" : ": ", reason});
  if (!reason.empty()) error.reason_at = error.message.size() - reason.size();
  return error;
}

void Frame::release_owned_at_end(bool has_failed) {
  const auto arrange = [&](const Step& step) {
    if (step.release == nullptr) return;
    const Type& type = step.parameter->received_type();
    const bool is_list = &type != &step.parameter->type;
    for (std::size_t index = 0; index < (is_list ? slot_of(step).length : 1); ++index) {
      const std::uintptr_t value =
          is_list ? static_cast<std::uintptr_t>(read_word(
                        type.scalar, read_pointer(record + step.offset) + (index * type.size())))
                  : owned_value(step);
      // After a failure, an integer may be the status, or the zero that we wrote: not a descriptor.
      const bool is_absent = type.scalar == Scalar::pointer
                                 ? value == 0 || value == ~std::uintptr_t{0}
                                 : (has_failed && step.parameter->is_result) ||
                                       (value == 0 && (has_failed || is_list));
      if (is_absent) continue;
      scratch.defer(
          [release = step.release, value, index, &slot = slot_of(step), &outer = invocation] {
            Invocation releasing{.runtime = outer.runtime,
                                 .host = outer.host,
                                 .can_raise = false,
                                 .elsewhere = outer.elsewhere};
            if (index >= slot.taken) run_release(*release, value, releasing);
          });
    }
  };
  // Deferred actions run in reverse, and a result is more often the child of an output.
  for (const Step& step : plan.steps) arrange(step);
  arrange(plan.result);
}

void run_release(const Plan& release, std::uintptr_t value, Invocation& invocation) {
  ThreadState& thread = *invocation.thread;
  const int error_number = *thread.error_number;
  if (release.steps.size() == 1 && release.preparations.empty() && release.result_size == 16 &&
      invocation.elsewhere == nullptr) {
    alignas(16) std::array<std::byte, 16> ignored;
    run_in_c(invocation, release.must_unlock(),
             [&] { release.thunk(release.address, &value, ignored.data()); });
    *thread.error_number = error_number;
    return;
  }
  Scratch scratch;
  Frame frame(release, scratch, invocation);
  for (const Step& step : release.steps) {
    if (step.parameter->is_visible()) {
      write_word(size_of(step.scalar), frame.record + step.offset, value);
    }
  }
  if (frame.prepare()) {
    frame.invoke(release.address);
  } else if (invocation.elsewhere != nullptr) {  // The host cannot be entered to report it.
    (void)std::fprintf(stderr, "isthmus: %s\n", frame.failure->message.c_str());
  } else {
    release.runtime->report(release.runtime->make_exception(*frame.failure), release.name);
  }
  errno = error_number;
}

}  // namespace isthmus
