// Passing one argument: converting it, and keeping what it lends in place for the call.
#pragma once

#include <cstring>
#include <unordered_set>
#include <vector>

#include "marshal/marshaller.hpp"
#include "marshal/usual.hpp"

namespace isthmus {

template <MarshalHost Host>
void Marshaller<Host>::note_loan(Elements bytes) {
  if (loans_ != nullptr && parameter_->ownership != Ownership::kept) loans_->push_back(bytes);
}

/// C may have pointed a `mut` struct at another argument, as `getpwuid_r` does, which it outlives.
template <MarshalHost Host>
bool Marshaller<Host>::copy_from_loans(Frame& frame, Arguments arguments) {
  return std::ranges::all_of(frame.plan.steps, [&](const Step& step) {
    if (!step.is_visible || !step.is_writable) return true;
    const Value owner = arguments[step.argument];
    const Object* object = host_.object_of(owner);
    const auto is_lent = [&](const PointerSlot& slot) {
      const std::byte* pointer = read_pointer(slot.memory);
      return !Elements{object->root->data, object->root->size()}.reaches(pointer) &&
             !is_backed(owner, slot) && std::ranges::any_of(*loans_, [&](const Elements& loan) {
               return loan.reaches(pointer);
             });
    };
    const FunctionRef<bool(const PointerSlot&)> chosen(is_lent);
    return object == nullptr || object->root->is_foreign ||
           copy_pointees(owner, frame.place.parameter(*step.parameter), &chosen);
  });
}

/// The handles that it reaches are taken for the call, and its fields cannot be assigned.
template <MarshalHost Host>
bool Marshaller<Host>::use_one(Value value, const Place& place) {
  const Object* object = host_.object_of(value);
  HandleState* handle = object != nullptr ? object->root->handle : host_.handle_of(value);
  if (object != nullptr && usable(value, place) == nullptr) return false;
  if (parameter_->ownership == Ownership::kept &&
      (handle != nullptr ? handle->is_lent : object != nullptr && object->root->is_revocable)) {
    return raise(place.fault(ErrorKind::busy,
                             "{} is only lent until its callback returns, so C cannot keep it",
                             describe(value)));
  }
  if (object != nullptr) object->root->was_kept |= parameter_->ownership == Ownership::kept;
  if (handle != nullptr) {
    call_.need(*handle, *parameter_);
  } else if (object != nullptr && object->root->is_struct_or_pins()) {
    scratch_.defer([root = object->root] { --root->calls; });
    ++object->root->calls;
  }
  return true;
}

/// Follows its pointers too, since C can.
template <MarshalHost Host>
bool Marshaller<Host>::use(Value top, const Place& place) {
  struct Search {
    std::vector<Held> pending;
    std::unordered_set<const Object*> seen;
  };
  Search* search = nullptr;
  const auto use_pointees = [&](Value owner) {
    const Object* object = host_.object_of(owner);
    return object == nullptr ||
           for_each_pointer(
               {*object->type, object->data}, object->count, [&](const PointerSlot& slot) {
                 if (slot.type.kind == TypeKind::function ||
                     (slot.type.kind == TypeKind::string && loans_ == nullptr))
                   return true;
                 const typename Host::Scope scope(host_);
                 const Made pointee = host_.pinned(owner, pin_key(slot.memory, Pin::backing));
                 if (Elements bytes; loans_ != nullptr && pointee && extent_of(pointee, bytes))
                   note_loan(bytes);
                 const Object* inner = pointee ? host_.object_of(pointee) : nullptr;
                 if (inner == nullptr && (!pointee || host_.handle_of(pointee) == nullptr))
                   return true;
                 const bool leads_on = inner != nullptr && inner->type->pins();
                 if (leads_on && search == nullptr) search = &scratch_.make<Search>();
                 if (leads_on && !search->seen.insert(inner).second) return true;
                 // A handle's fields can be assigned until it is taken, which would drop the pin.
                 const Held held = host_.hold(scratch_, pointee);
                 if (leads_on) search->pending.push_back(held);
                 return use_one(pointee, slot.field != nullptr ? place.field(*slot.field) : place);
               });
  };
  if (!use_one(top, place) || !use_pointees(top)) return false;
  for (std::size_t next = 0; search != nullptr && next < search->pending.size(); ++next) {
    const typename Host::Scope scope(host_);
    if (!use_pointees(host_.recall(search->pending[next]))) return false;
  }
  return true;
}

template <MarshalHost Host>
Callback* Marshaller<Host>::lasting_callback(const Plan& plan, Value function, const Place& place) {
  Identity identity;
  if (!host_.identify(function, identity)) {
    raise(place.fault(ErrorKind::type,
                      "C may keep this callback for good, and this function {} values. Say how "
                      "long C uses it, with `scoped`, `kept(x)`, `kept(once)`, `kept(until p)` or "
                      "`kept(forever)`; or pass {}`isthmus.pin(fn)`",
                      Host::sees_captures ? "captures" : "may capture",
                      Host::sees_captures ? "a top-level function, or " : ""));
    return nullptr;
  }
  auto& lasting = call_.runtime().lasting_callbacks;
  const Runtime::LastingKey key{&plan, identity.code, identity.context,
                                plan.same_thread ? this_thread_id() : 0};
  if (const auto found = lasting.find(key); found != lasting.end()) return found->second;
  // First, since a host may jump out of these.
  void* reference = host_.reference(function, Lifetime::lasting);
  host_.pin_globally(reinterpret_cast<std::uintptr_t>(reference), function);
  Callback* callback = or_raise(make_callback(plan, reference, Lifetime::lasting));
  return callback != nullptr ? lasting[key] = callback : nullptr;
}

template <MarshalHost Host>
Callback* Marshaller<Host>::new_callback(const Plan& plan, Value function, Lifetime lifetime) {
  void* reference = host_.reference(function, lifetime);
  return or_raise(make_callback(plan, reference, lifetime));
}

template <MarshalHost Host>
bool Marshaller<Host>::pass_callback(Frame& frame, const Step& step, Value value,
                                     const Place& place) {
  const Parameter& parameter = *step.parameter;
  if (store_c_function(parameter.type, value, frame.record + step.offset)) return true;
  Callback* callback = nullptr;
  if (parameter.ownership == Ownership::scoped) {
    callback = new_callback(*step.callback, value, Lifetime::scoped);
    if (callback != nullptr) scratch_.defer([callback] { release_callback(*callback); });
  } else if (parameter.ownership == Ownership::kept) {
    Keeping& keeping = call_.keep(frame, step);
    host_.pin_globally(keeping.key(), value);
    const bool is_once = parameter.anchor.kind == Anchor::Kind::once;
    callback = keeping.callback =
        new_callback(*step.callback, value, is_once ? Lifetime::once : Lifetime::kept);
    if (callback != nullptr) callback->keeping = &keeping;
  } else {
    callback = lasting_callback(*step.callback, value, place);
    if (callback != nullptr && callback->passer == nullptr) {
      scratch_.defer([callback] { callback->passer = nullptr; });
    }
  }
  if (callback == nullptr) return false;
  if (callback->passer == nullptr) callback->passer = &call_.invocation;
  write(frame.record + step.offset, callback->trampoline.address());
  return true;
}

template <MarshalHost Host>
bool Marshaller<Host>::pass_buffer(const Type& type, Value value, std::byte* memory, Slot& slot,
                                   const Place& place) {
  const bool is_in_place = !type.nul_terminated && has_memory(value);
  if (const auto size =
          is_in_place || type.nul_terminated || type.element->pins() || type.access == Access::mut
              ? std::nullopt
              : host_.list_size(value)) {
    // The scratch will do for a copy that leads nowhere.
    const std::size_t stride = stride_of(type);
    const Uint128 bytes = Uint128{*size} * stride;
    std::byte* copy = bytes > PTRDIFF_MAX ? nullptr
                                          : scratch_.try_allocate(static_cast<std::size_t>(bytes),
                                                                  type.element->alignment(), false);
    if (copy == nullptr) return raise(place.no_memory(*size, stride));
    write(memory, copy);
    slot.length = *size;
    note_loan({copy, *size * stride});
    return store_items(*type.element, value, {copy, *size}, place, nullptr);
  }
  const Made converted = is_in_place ? Made{} : as_buffer(type, value, place);
  if (!is_in_place) {
    if (!converted) return false;
    host_.hold(scratch_, converted);
    value = converted;
  }
  Elements elements;
  if (!view_buffer(type, value, place, elements)) return false;
  write(memory, elements.data);
  slot.length = elements.count;
  note_loan({elements.data, elements.count * stride_of(type)});
  return host_.object_of(value) == nullptr || use(value, place);
}

/// Through an object of ours, which holds all that the value leads to. Gives that object.
template <MarshalHost Host>
auto Marshaller<Host>::pass_converted(const Type& type, Value value, std::byte* memory, Slot& slot,
                                      const Place& place) -> Made {
  Made holder = hold_converted(type, value, place);
  if (!holder) return holder;
  host_.hold(scratch_, holder);
  std::byte* converted = host_.object_of(holder)->data;
  std::memcpy(memory, converted, type.size());
  slot.handle = type.kind == TypeKind::handle ? host_.handle_of(value) : nullptr;
  if (type.is_sequence())
    slot.length = static_cast<std::size_t>(capacity(holder, {type, converted}));
  if (!use(holder, place)) return {};
  return holder;
}

template <MarshalHost Host>
bool Marshaller<Host>::pass_kept(Frame& frame, const Step& step, Value value, const Place& place) {
  const Type& type = step.parameter->type;
  const Made holder =
      pass_converted(type, value, frame.record + step.offset, frame.slot_of(step), place);
  if (!holder) return false;
  if (type.kind == TypeKind::reference && type.element->structure != nullptr &&
      type.element->pins() && host_.object_of(value) != nullptr) {
    // C may copy the struct's pointers, so what they lead to now stays even if they are reassigned.
    const Made snapshot = hold_converted(*type.element, value, place);
    if (!snapshot) return false;
    host_.pin(holder, 1, snapshot);
  }
  host_.pin_globally(call_.keep(frame, step).key(), holder);
  return true;
}

template <MarshalHost Host>
bool Marshaller<Host>::pass_reference(const Type& type, Value value, std::byte* memory,
                                      const Place& place) {
  const Type& element = *type.element;
  if (type.access == Access::ref && !element.pins() && host_.object_of(value) == nullptr) {
    std::byte* copy = scratch_.allocate(element.size(), element.alignment());
    write(memory, copy);
    note_loan({copy, element.size()});
    return store(element, value, copy, place, nullptr);
  }
  const Made target = as_target(type, value, place);
  Elements bytes;
  if (!target || !extent_of(target, bytes)) return false;
  if (host_.object_of(target) != host_.object_of(value)) host_.hold(scratch_, target);
  write(memory, bytes.data);
  note_loan(bytes);
  return use(target, place);
}

template <MarshalHost Host>
bool Marshaller<Host>::pass_value(Frame& frame, const Step& step, Value value, std::byte* memory,
                                  const Place& place) {
  const Type& type = step.parameter->type;
  Slot& slot = frame.slot_of(step);
  if (!type.pins()) return store(type, value, memory, place, nullptr);
  if (host_.is_null(value)) {
    slot.length = 0;
    if (type.nullable) write<void*>(memory, nullptr);
    return type.nullable || mismatch(type, value, place);
  }
  if (type.kind == TypeKind::function) {
    // C has numbers that stand for functions, such as `SIG_IGN` and `SQLITE_TRANSIENT`.
    void* address = nullptr;
    std::int64_t number = 0;
    if (!frame.plan.method->is_unsafe ||
        !(host_.peek_pointer(value, address) || host_.peek_integer(value, number))) {
      return mismatch(type, value, place);
    }
    address != nullptr ? write(memory, address) : write(memory, number);
    return true;
  }
  if (step.parameter->ownership == Ownership::kept) return pass_kept(frame, step, value, place);
  switch (type.kind) {
    case TypeKind::string: {
      Elements text;
      if (!view_text(type, value, place, text)) return false;
      write(memory, text.data);
      slot.length = text.count;
      note_loan({text.data, text.count * type.unit_size});
      return true;
    }
    case TypeKind::handle:
      slot.handle = as_handle(type, value, place);
      if (slot.handle == nullptr) return false;
      write_word(size_of(type.scalar), memory, slot.handle->value);
      return use(value, place);
    case TypeKind::buffer: return pass_buffer(type, value, memory, slot, place);
    case TypeKind::reference: return pass_reference(type, value, memory, place);
    default: return static_cast<bool>(pass_converted(type, value, memory, slot, place));
  }
}

template <MarshalHost Host>
bool Marshaller<Host>::pass(Frame& frame, const Step& step, Value value) {
  const Parameter& parameter = *step.parameter;
  parameter_ = &parameter;
  std::byte* memory = parameter.is_cell() ? frame.make_cell(step) : frame.record + step.offset;
  return pass_value(frame, step, value, memory, frame.place.parameter(parameter)) &&
         (parameter.direction == Direction::in || frame.make_private(step) ||
          raise(*frame.failure));
}

}  // namespace isthmus
