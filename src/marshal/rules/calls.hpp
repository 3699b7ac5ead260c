// A whole call, in order: arguments, handles, preparation, C, status, results.
#pragma once

#include <memory>

#include "marshal/guest.hpp"
#include "marshal/marshaller.hpp"
#include "marshal/usual.hpp"
#include "model/spelling.hpp"

namespace isthmus {

template <MarshalHost Host>
auto Marshaller<Host>::make_row(std::size_t count) -> std::span<Made> {
  const std::span row(reinterpret_cast<Made*>(scratch_.allocate(count * sizeof(Made), 8)), count);
  std::uninitialized_value_construct(row.begin(), row.end());
  if constexpr (!std::is_trivially_destructible_v<Made>) {
    scratch_.defer([row] { std::destroy(row.begin(), row.end()); });
  }
  host_.reserve(count);
  return row;
}

template <MarshalHost Host>
bool Marshaller<Host>::pass_all(Frame& frame, Arguments arguments) {
  library_ = frame.plan.library;
  if (arguments.size() != frame.plan.visible) [[unlikely]]
    return raise(wrong_count(frame.plan, arguments.size()));
  if (frame.plan.has_mut_pointers) loans_ = &scratch_.make<std::vector<Elements>>();
  Slot* slot = frame.slots;
  for (const Step& step : frame.plan.steps) {
    Slot& own = *slot++;
    if (step.is_visible) {
      const Value value = arguments[step.argument];
      std::byte* memory = frame.record + step.offset;
      if (step.op <= Op::text && loans_ == nullptr &&
          put_usual(host_, step, value, memory, own.length))
        continue;
      if (HandleState* handle = step.op == Op::handle ? host_.handle_of(value) : nullptr;
          handle != nullptr && handle->type == step.handle && handle->is_open()) {
        write(memory, handle->value);
        call_.need(*(own.handle = handle), *step.parameter);
        continue;
      }
      const typename Host::Scope scope(host_);
      const bool is_function = step.callback != nullptr && host_.is_function(value);
      if (!(is_function ? pass_callback(frame, step, value, frame.place.parameter(*step.parameter))
                        : pass(frame, step, value)))
        return false;
    } else if (step.parameter->allocates_handle()) {
      const Handle& type = *step.parameter->type.handle;
      const typename Host::Scope scope(host_);
      const Made made = host_.make_handle(library_->home_of(type), type);
      if (!made) return false;
      own.held = host_.hold(scratch_, made);
      write(frame.record + step.offset, host_.object_of(made)->data);
    }
  }
  return true;
}

template <MarshalHost Host>
auto Marshaller<Host>::call(const Plan& plan, void* address, Arguments arguments) -> Return {
  const Plan* chosen = arguments.size() > plan.visible ? plan_for(plan, arguments) : &plan;
  if (chosen == nullptr) [[unlikely]]
    return host_.failed();
  Frame frame(*chosen, scratch_, call_.invocation);
  if constexpr (LendsBytes<Host>) {
    frame.make_bytes = [](Scratch& scratch, std::size_t size, Held& held) {
      return Host::lend_bytes(size, *static_cast<Made*>(held = &scratch.make<Made>()));
    };
  }
  if (!pass_all(frame, arguments)) return host_.failed();
  if (!call_.make_ready(frame)) [[unlikely]]
    return fail_call(frame);
  frame.invoke(address);
  return finish(frame, arguments);
}

template <MarshalHost Host>
Frame* Marshaller<Host>::begin(const Plan& plan, Arguments arguments) {
  auto& frame = scratch_.make<Frame>(plan, scratch_, call_.invocation);
  return pass_all(frame, arguments) ? &frame : nullptr;
}

/// What a callback raised comes ahead of the failure that it may have caused.
template <MarshalHost Host>
auto Marshaller<Host>::fail_call(Frame& frame) -> Return {
  if (HostException exception = std::exchange(call_.invocation.exception, nullptr)) {
    host_.rethrow(exception);
  } else {
    raise(*frame.failure);
  }
  return host_.failed();
}

template <MarshalHost Host>
auto Marshaller<Host>::finish(Frame& frame, Arguments arguments) -> Return {
  const Plan& plan = frame.plan;
  const bool is_ok = (!plan.guest.reports || take_report(frame)) && frame.check_status();
  if (plan.receives_owned) frame.release_owned_at_end(!is_ok);
  if (plan.changes_lifetimes) call_.conclude(frame, !is_ok);
  if (loans_ != nullptr && !copy_from_loans(frame, arguments) && is_ok &&
      call_.invocation.exception == nullptr)
    return host_.failed();
  if (!is_ok || call_.invocation.exception != nullptr) [[unlikely]] {
    call_.settle_keepings(plan, frame.slots, false);
    return fail_call(frame);
  }
  Made only;
  if (plan.result.op <= Op::boolean && plan.returns_result && plan.outputs.empty() &&
      !plan.gives_or_keeps) {
    only = make_word(host_, plan.result, frame.result);
    return only ? host_.give({&only, 1}) : host_.failed();
  }
  const std::size_t count = plan.outputs.size() + (plan.returns_result ? 1 : 0);
  const std::span<Made> row = count > 1 ? make_row(count) : std::span(&only, count);
  const bool is_received = receive_all(frame, arguments, row);
  if (plan.gives_or_keeps) call_.settle_keepings(plan, frame.slots, false);
  if (!is_received) return host_.failed();
  // The length of a result may call C, and so a callback.
  return call_.invocation.exception == nullptr ? host_.give(row) : fail_call(frame);
}

template <MarshalHost Host>
bool Marshaller<Host>::receive_all(Frame& frame, Arguments arguments, std::span<Made> row) {
  const Plan& plan = frame.plan;
  const auto receive_one = [&](const Step& step, Made& made) {
    if (step.op <= Op::boolean || step.op == Op::out_scalar || step.op == Op::inout_integer) {
      made = make_word(host_, step, frame.memory_of(step));
      return static_cast<bool>(made);
    }
    const Parameter& parameter = *step.parameter;
    if (parameter.type.encoding == Encoding::integer_or_string && parameter.is_result &&
        !is_marked_as_string(frame.result)) [[unlikely]] {
      made = host_.make_integer(read<std::int64_t>(frame.result));
      return static_cast<bool>(made);
    }
    const bool has_lender = parameter.ownership == Ownership::borrowed &&
                            parameter.anchor.kind == Anchor::Kind::parameter;
    const Value lender =
        has_lender ? arguments[plan.steps[parameter.anchor.index].argument] : Value{};
    lender_ = has_lender ? &lender : nullptr;
    borrowing_ =
        parameter.ownership == Ownership::borrowed ? Borrowing::from_lender : Borrowing::refused;
    const bool is_handle = parameter.type.kind == TypeKind::handle;
    made = parameter.received_type().kind == TypeKind::handle &&
                   parameter.ownership == Ownership::owned
               ? receive_owned(frame, step, arguments)
               : receive(frame, step);
    lender_ = nullptr;
    if (is_handle && made) frame.slot_of(step).handle = host_.handle_of(made);
    return static_cast<bool>(made);
  };
  auto next = row.begin();
  if (plan.returns_result && !receive_one(plan.result, *next++)) return false;
  return std::ranges::all_of(
      plan.outputs, [&](std::uint32_t index) { return receive_one(plan.steps[index], *next++); });
}

/// A result, an output, or a callback's parameter.
template <MarshalHost Host>
auto Marshaller<Host>::receive(Frame& frame, const Step& step) -> Made {
  const Parameter& parameter = *step.parameter;
  const Type& type = parameter.type;
  const Place place = frame.place.parameter(parameter);
  const std::byte* memory = frame.memory_of(step);
  if (!type.is_sequence()) return load(type, memory, place);
  std::size_t length = 0;
  if (!frame.measure_received(step, length)) return refuse(*frame.failure);
  if constexpr (LendsBytes<Host>) {
    // Cutting them short may move them, from under a later output that points into them.
    const Slot& slot = frame.slot_of(step);
    if (slot.held != nullptr &&
        (length == slot.length || &step == &frame.plan.steps[frame.plan.outputs.back()]))
      return host_.take_bytes(*static_cast<Made*>(slot.held), length);
  }
  return load_pointee(type, read_pointer(memory), length, place);
}

template <MarshalHost Host>
auto Marshaller<Host>::receive_owned(Frame& frame, const Step& step, Arguments arguments) -> Made {
  const Parameter& parameter = *step.parameter;
  if (parameter.is_allocated()) return own_handles(frame, step);
  Made made = own_handle(frame, step, frame.owned_value(step));
  HandleState* handle = made ? host_.handle_of(made) : nullptr;
  std::uintptr_t key = 0;
  for (const Anchor& anchor : parameter.needs) {
    HandleState* parent = frame.slots[anchor.index].handle;
    if (handle == nullptr || parent == nullptr) continue;
    host_.pin(made, ++key, arguments[frame.plan.steps[anchor.index].argument]);
    call_.runtime().handles.adopt(*parent, *handle, anchor.is_exclusive);
  }
  return made;
}

template <MarshalHost Host>
auto Marshaller<Host>::own_handles(Frame& frame, const Step& step) -> Made {
  std::size_t count = 0;
  if (!frame.measure_received(step, count)) return refuse(*frame.failure);
  const Type& element = step.parameter->received_type();
  const std::byte* values = read_pointer(frame.record + step.offset);
  Made list = host_.make_list(count);
  for (std::size_t index = 0; list && index < count; ++index) {
    const typename Host::Scope scope(host_);
    Made made = own_handle(
        frame, step,
        static_cast<std::uintptr_t>(read_word(element.scalar, values + (index * element.size()))));
    if (!made) return {};
    host_.set_item(list, index, std::move(made));
  }
  return list;
}

template <MarshalHost Host>
auto Marshaller<Host>::own_handle(Frame& frame, const Step& step, std::uintptr_t value) -> Made {
  const Parameter& parameter = *step.parameter;
  const Type& type = parameter.received_type();
  Slot& slot = frame.slot_of(step);
  if (value == 0 && type.scalar == Scalar::pointer) {
    ++slot.taken;
    return load_pointee(type, nullptr, 0, frame.place.parameter(parameter));
  }
  Made made = parameter.allocates_handle()
                  ? host_.recall(slot.held)
                  : host_.make_handle(library_->home_of(*type.handle), *type.handle);
  if (!made) return made;
  call_.runtime().handles.open_owned(*host_.handle_of(made), value, step.release);
  ++slot.taken;
  return made;
}

template <MarshalHost Host>
void Marshaller<Host>::secure(const Plan& plan, Arguments arguments) {
  for (const Step& step : plan.steps) {
    if (!step.is_visible ||
        (step.op != Op::handle && step.op != Op::buffer && step.op != Op::struct_pointer)) {
      continue;
    }
    const Value value = arguments[step.argument];
    parameter_ = step.parameter;
    if (BufferView view; host_.object_of(value) == nullptr && host_.is_buffer(value)) {
      (void)host_.read_buffer(value, *step.element, scratch_, view);
    } else {
      use_one(value, Place::of(plan.name));
    }
  }
  call_.take_handles_now();
}

template <MarshalHost Host>
auto Marshaller<Host>::resume(const FastCall& fast, Arguments arguments, std::byte* record,
                              std::byte* result) -> Return {
  const Plan& plan = *fast.plan;
  library_ = plan.library;
  if (Call* secured = fast.secured) {
    scratch_.defer([secured] { delete secured; });
    call_.invocation.exception = secured->invocation.exception;
  } else {
    call_.invocation.exception = fast.exception;
    secure(plan, arguments);  // Its message may call C, and so a callback.
  }
  Frame frame(plan, scratch_, call_.invocation, record, result);
  frame.error_number = fast.error_number;
  frame.is_ok = fast.is_ok;
  for (const Step& step : plan.steps) {
    Slot& slot = frame.slot_of(step);
    if (step.op == Op::handle) slot.handle = host_.handle_of(arguments[step.argument]);
    if (slot.handle != nullptr && fast.counts_calls) --slot.handle->calls;
    if (fast.lengths != nullptr &&
        (step.op == Op::text || step.op == Op::sized_text || step.op == Op::buffer ||
         step.copy == Copy::wide_text || step.copy == Copy::out_run)) {
      slot.length = fast.lengths[&slot - frame.slots];
    }
  }
  if (fast.broken == nullptr) return finish(frame, arguments);
  (void)frame.refuse(*fast.broken);
  return fail_call(frame);
}

}  // namespace isthmus
