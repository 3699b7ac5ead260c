// What scripts do with structs, buffers and variables. A failed assignment changes nothing.
#pragma once

#include <cstring>

#include "link/symbols.hpp"
#include "marshal/marshaller.hpp"
#include "model/spelling.hpp"
#include "support/unicode.hpp"

namespace isthmus {

inline const std::string& buffer_subject() {
  static const std::string subject = "buffer";
  return subject;
}

template <MarshalHost Host>
auto Marshaller<Host>::constant(const Constant& constant) -> Made {
  const Operand& value = constant.expression->value;
  if (value.sort == Sort::real) return host_.make_real(value.real);
  if (value.sort == Sort::integer) {
    const bool is_u64 = value.integer > INT64_MAX && range_of(Scalar::u64).holds(value.integer);
    const Type plain{.scalar = is_u64 ? Scalar::u64 : Scalar::i128};
    const bool is_big = constant.enumeration != nullptr && constant.enumeration->type.is_big;
    return load_integer(is_big ? constant.enumeration->type : plain, Integer::of(value.integer));
  }
  if (value.sort != Sort::text) return host_.make_null();
  const bool is_text = !find_invalid_utf8(value.as_text());
  return is_text ? host_.make_text(value.as_text()) : host_.make_bytes(value.as_text());
}

template <MarshalHost Host>
auto Marshaller<Host>::construct(Library& library, const Struct& structure, Entries entries)
    -> Made {
  library_ = &library;
  Made made = host_.make_object(library_, structure.type, 1, false);
  if (!made) return made;
  const Value owner = made;
  if (!store_entries(structure, entries, host_.object_of(owner)->data, Place::of(structure.name),
                     &owner)) {
    return {};
  }
  return made;
}

template <MarshalHost Host>
auto Marshaller<Host>::convert(Library* library, const Type& type, Value value) -> Made {
  library_ = library;
  const Place place = Place::of(scratch_.make<std::string>(spell(type)));
  if (type.kind == TypeKind::buffer) return make_buffer(library, *type.element, value);
  if (type.kind == TypeKind::unit || type.kind == TypeKind::function) {
    return refuse(place.located(ErrorKind::type, "this type makes no values"));
  }
  Made holder = hold_converted(type, value, place);
  if (!holder || type.kind == TypeKind::structure) return holder;
  return get(holder, {type, host_.object_of(holder)->data}, place);
}

template <MarshalHost Host>
auto Marshaller<Host>::make_buffer(Library* library, const Type& element, Value contents) -> Made {
  const Place place = Place::of(buffer_subject());
  library_ = library;
  if (!is_storable(element)) {
    return refuse(place.fault(ErrorKind::type, "a buffer cannot hold `{}`", spell(element)));
  }
  const Type& type =
      scratch_.make<Type>(Type{.kind = TypeKind::buffer, .element = const_cast<Type*>(&element)});
  const bool is_buffer = has_memory(contents);
  if (!is_buffer && host_.list_size(contents)) return as_buffer(type, contents, place);
  Elements elements;
  if (Integer count; host_.read_integer(contents, count) == Read::done) {
    if (count.is_negative) {
      return refuse(place.fault(ErrorKind::value, "the count is negative: {}", count.to_string()));
    }
    if (count.bits > PTRDIFF_MAX / 2 / element.size()) {
      return refuse(place.no_memory(count.bits, element.size()));
    }
    return host_.make_object(library, element, static_cast<std::size_t>(count.bits), true);
  }
  if (!is_buffer) {
    return refuse(place.fault(ErrorKind::type, "expected a count, a list or a buffer, got {}",
                              describe(contents)));
  }
  if (!view_buffer(type, contents, place, elements)) return {};
  Made copy = host_.make_object(library, element, elements.count, true);
  if (!copy) return copy;
  const Value owner = copy;
  copy_values(contents, element, elements, host_.object_of(owner)->data, &owner);
  return copy;
}

template <MarshalHost Host>
Object* Marshaller<Host>::usable(Value owner, const Place& place) {
  Object* object = host_.object_of(owner);
  if (object->is_usable()) [[likely]]
    return object;
  raise(place.fault(ErrorKind::closed,
                    "{} is closed, or the callback that it was lent to has returned",
                    describe(owner)));
  return nullptr;
}

/// Whether the pointer is still one that a script stored, and not C's own.
template <MarshalHost Host>
bool Marshaller<Host>::is_backed(Value owner, const PointerSlot& slot) {
  const typename Host::Scope scope(host_);
  const Made backing = host_.pinned(owner, pin_key(slot.memory, Pin::backing));
  if (!backing) return false;
  const HandleState* handle =
      slot.type.kind == TypeKind::reference ? nullptr : host_.handle_of(backing);
  if (handle != nullptr)
    return handle->value == static_cast<std::uintptr_t>(read_word(slot.type.scalar, slot.memory));
  const std::byte* pointer = read_pointer(slot.memory);
  Elements bytes;
  return extent_of(backing, bytes) ? bytes.reaches(pointer)
                                   : host_.guarded_address(backing) == pointer;
}

/// Before `slot` is assigned. A handle's release may free what C put in its fields, so that is not
/// a script's to replace. Dropping a pin can run a script, so the old ones last until all is in
/// order.
template <MarshalHost Host>
bool Marshaller<Host>::prepare_to_replace(Value owner, const PointerSlot& slot,
                                          const Place& place) {
  const bool is_in_handle = host_.object_of(owner)->root->handle != nullptr;
  return for_each_pointer(slot, 1, [&](const PointerSlot& old) {
    const bool leads_to_memory = old.type.is_sequence() || old.type.kind == TypeKind::reference;
    if (is_in_handle && leads_to_memory && read_pointer(old.memory) != nullptr &&
        !is_backed(owner, old)) {
      return raise(place.located(ErrorKind::value,
                                 "C set this pointer, and may free it, so it cannot be replaced"));
    }
    for (const Pin pin : {Pin::stored, Pin::backing}) {
      const typename Host::Scope scope(host_);
      if (const Made pinned = host_.pinned(owner, pin_key(old.memory, pin)))
        host_.hold(scratch_, pinned);
    }
    return true;
  });
}

template <MarshalHost Host>
auto Marshaller<Host>::get_pointer(Value owner, const PointerSlot& slot, const Place& place)
    -> Made {
  const Type& type = slot.type;
  const auto word = static_cast<std::uintptr_t>(read_word(type.scalar, slot.memory));
  auto* pointer = reinterpret_cast<std::byte*>(word);  // NOLINT(performance-no-int-to-ptr)
  // Fields start as zero, whether or not C may leave them so.
  if (word == 0 && type.scalar == Scalar::pointer) return host_.make_null();

  const bool is_ours = is_backed(owner, slot);
  if (Made stored = is_ours ? host_.pinned(owner, pin_key(slot.memory, Pin::stored)) : Made{}) {
    return stored;
  }
  if (slot.in_union && type.scalar == Scalar::pointer &&
      !(is_ours && type.kind == TypeKind::string)) {
    return host_.make_pointer(pointer);
  }
  const Object& root = *host_.object_of(owner)->root;
  if (root.handle != nullptr && HandleLocks::held_by_other(*root.handle) != nullptr) {
    return refuse(place.located(ErrorKind::busy, "another thread's call may be changing it"));
  }
  if (host_.handle_of(owner) != nullptr) {
    borrowing_ = Borrowing::from_lender;
    lender_ = &owner;
  }
  Made loaded = load_slot(slot, place);
  lender_ = nullptr;
  return loaded;
}

/// Structs and arrays come as views, so that `a.b.c = 1` changes `a`.
template <MarshalHost Host>
auto Marshaller<Host>::get(Value owner, const PointerSlot& slot, const Place& place) -> Made {
  const Type& type = slot.type;
  if (type.kind == TypeKind::scalar || type.kind == TypeKind::pointer ||
      type.is_character_array()) {
    return load(type, slot.memory, place);
  }
  const bool is_array = type.kind == TypeKind::array;
  if (!is_array && type.kind != TypeKind::structure) return get_pointer(owner, slot, place);
  Made view =
      host_.make_view(library_, is_array ? *type.element : type.structure->type, is_array, &owner);
  if (!view) return view;
  Object& object = *host_.object_of(view);
  object.data = slot.memory;
  object.count = is_array ? type.fixed_length.value_or(0) : 1;
  object.in_union = slot.in_union;
  return view;
}

/// Called once the value is converted, since converting can run a script.
template <MarshalHost Host>
bool Marshaller<Host>::check_assignable(Value owner, const Type& type, const Place& place) {
  const Object* object = usable(owner, place);
  if (object == nullptr) return false;
  const Object& root = *object->root;
  if (root.is_read_only) {
    return raise(place.located(ErrorKind::attribute,
                               "it is part of a variable that is `const` in C, or is a copy of a "
                               "thread-local one, which has to be assigned whole"));
  }
  if (root.is_in_call() && (!object->is_buffer || type.pins())) {
    return raise(
        place.located(ErrorKind::busy, "it cannot be assigned during a call that uses it"));
  }
  if (root.handle != nullptr && has_const_field(type)) {
    return raise(place.located(ErrorKind::attribute,
                               "it has `const` fields, so it cannot be assigned whole"));
  }
  if (root.was_kept && type.pins() && may_reach_handle(type)) {
    return raise(place.located(ErrorKind::busy,
                               "C keeps this struct, and a handle stored now could be closed under "
                               "it; pass a new struct"));
  }
  if (type.pins() && root.is_foreign && (root.handle == nullptr || !root.handle->is_owned)) {
    return raise(place.located(ErrorKind::value,
                               "this memory is C's, so nothing would keep the value alive"));
  }
  return true;
}

template <MarshalHost Host>
bool Marshaller<Host>::set(Value owner, const PointerSlot& slot, Value value, const Place& place) {
  const Type& type = slot.type;
  if (!type.pins()) {
    std::byte* converted = scratch_.allocate(type.size(), 16);
    if (!store(type, value, converted, place, nullptr) || !check_assignable(owner, type, place))
      return false;
    std::memcpy(slot.memory, converted, type.size());
    return true;
  }
  const Made holder = hold_converted(type, value, place);
  if (!holder || !check_assignable(owner, type, place) || !prepare_to_replace(owner, slot, place))
    return false;
  std::byte* converted = host_.object_of(holder)->data;
  if (slot.sibling(type.length) != nullptr) {
    Int128 count = 0;
    if (!shared_count(owner, slot, capacity(holder, {type, converted}), place, count)) return false;
    write_bounds(slot, count);
  }
  return copy_values(holder, type, {converted, 1}, slot.memory, &owner);
}

template <MarshalHost Host>
auto Marshaller<Host>::get_member(Value owner, const Member& member) -> Made {
  const Field& field = *member.field;
  const Place subject = Place::of(host_.object_of(owner)->type->structure->name);
  const Place place = subject.field(field);
  const Object* object = usable(owner, place);
  if (object == nullptr) return {};
  library_ = object->library;
  const PointerSlot slot = slot_of(member, object->data, object->in_union);
  return field.bits ? load_integer(field.type, read_bits(field, slot.memory))
                    : get(owner, slot, place);
}

template <MarshalHost Host>
bool Marshaller<Host>::set_member(Value owner, const Member& member, Value value) {
  const Field& field = *member.field;
  const Place subject = Place::of(host_.object_of(owner)->type->structure->name);
  const Place place = subject.field(field);
  const Object* object = usable(owner, place);
  if (object == nullptr) return false;
  if (field.is_const) return raise(place.located(ErrorKind::attribute, "it is `const`"));
  library_ = object->library;
  const PointerSlot slot = slot_of(member, object->data, object->in_union);
  if (!field.bits && !member.bounds_buffer) return set(owner, slot, value, place);
  Integer integer;
  if (!to_integer(field.type, range_of(field), value, place, integer) ||
      !check_assignable(owner, field.type, place) ||
      (member.bounds_buffer && !check_bound(owner, member, object->data, integer, place))) {
    return false;
  }
  write_field(field, slot.memory, integer.bits);
  return true;
}

template <MarshalHost Host>
template <typename Visit>
auto Marshaller<Host>::at_element(Value owner, std::ptrdiff_t index, const Visit& access) {
  const Place subject = Place::of(buffer_subject());
  const Object* object = usable(owner, subject);
  const auto at = static_cast<std::size_t>(index);
  if (object != nullptr && at >= object->count) {
    raise(subject.fault(ErrorKind::index, "index {} is outside its {}",
                        Int128{index} + Host::first_index, counted(object->count, "element")));
    object = nullptr;
  }
  if (object == nullptr) return decltype(access(std::declval<PointerSlot>(), subject)){};
  library_ = object->library;
  const PointerSlot slot{.type = *object->type,
                         .memory = object->data + (at * object->type->size()),
                         .in_union = object->in_union};
  return access(slot, subject.element(at + Host::first_index));
}

template <MarshalHost Host>
auto Marshaller<Host>::get_element(Value owner, std::ptrdiff_t index) -> Made {
  return at_element(owner, index, [&](const PointerSlot& slot, const Place& place) {
    return get(owner, slot, place);
  });
}

template <MarshalHost Host>
bool Marshaller<Host>::set_element(Value owner, std::ptrdiff_t index, Value value) {
  return at_element(owner, index, [&](const PointerSlot& slot, const Place& place) {
    return set(owner, slot, value, place);
  });
}

template <MarshalHost Host>
bool Marshaller<Host>::set_elements(Value owner, std::ptrdiff_t first, std::ptrdiff_t step,
                                    std::size_t count, Value values) {
  const Place place = Place::of(buffer_subject());
  const Object& object = *host_.object_of(owner);
  const Type& element = *object.type;
  if (!has_memory(values) && !host_.list_size(values))
    return raise(
        place.fault(ErrorKind::type, "expected a list or a buffer, got {}", describe(values)));
  const Made converted = make_buffer(object.library, element, values);
  if (!converted || !check_assignable(owner, element, place)) return false;
  const Object& source = *host_.object_of(converted);
  if (source.count != count) {
    return raise(place.fault(ErrorKind::value, "the slice has {}, got {}",
                             counted(count, "element"), source.count));
  }
  const std::size_t size = element.size();
  const auto position = [&](std::size_t index) {
    return static_cast<std::size_t>(first + (static_cast<std::ptrdiff_t>(index) * step));
  };
  for (std::size_t index = 0; element.pins() && index < count; ++index) {
    const std::size_t at = position(index);
    if (!prepare_to_replace(owner, {element, object.data + (at * size)},
                            place.element(at + Host::first_index)))
      return false;
  }
  const std::size_t run = step == 1 ? count : 1;
  for (std::size_t index = 0; index < count; index += run) {
    copy_values(converted, element, {source.data + (index * size), run},
                object.data + (position(index) * size), &owner);
  }
  return true;
}

template <MarshalHost Host>
auto Marshaller<Host>::get_variable(Library& library, const Variable& variable) -> Made {
  library_ = &library;
  borrowing_ = Borrowing::from_lender;
  const Type& type = variable.type;
  std::byte* memory = or_raise(library.address_of(variable));
  if (memory == nullptr) return {};
  const bool is_array = type.kind == TypeKind::array && !type.is_character_array();
  const Place place = Place::of(variable.name);
  if (!is_array && type.kind != TypeKind::structure) return load(type, memory, place);
  if (!is_writable(memory) || library.is_thread_local(variable)) {
    // Bytes too come as a buffer of ours, since a host's own may not be able to refuse a write.
    Made copy = is_array && type.is_plain()
                    ? copy_elements(*type.element, {memory, type.fixed_length.value_or(0)}, false)
                    : load(type, memory, place);
    if (Object* object = copy ? host_.object_of(copy) : nullptr) object->root->is_read_only = true;
    return copy;
  }
  Made view =
      host_.make_view(library_, is_array ? *type.element : type.structure->type, is_array, nullptr);
  if (view) host_.object_of(view)->view_foreign(memory, type.fixed_length.value_or(1));
  return view;
}

template <MarshalHost Host>
bool Marshaller<Host>::set_variable(Library& library, const Variable& variable, Value value) {
  library_ = &library;
  const Type& type = variable.type;
  const Place place = Place::of(variable.name);
  std::byte* memory = or_raise(library.address_of(variable));
  if (memory == nullptr) return false;
  if (!is_writable(memory))
    return raise(place.located(ErrorKind::attribute, "it is read-only in C"));
  const Made holder = hold_converted(type, value, place);
  if (!holder) return false;
  std::byte* converted = host_.object_of(holder)->data;
  if (!for_each_pointer({type, converted}, 1,
                        [](const PointerSlot& slot) { return slot.type.handle == nullptr; })) {
    return raise(place.located(ErrorKind::unsupported,
                               "storing a handle in a variable is not supported, since closing it "
                               "would leave the variable dangling"));
  }
  std::memcpy(memory, converted, type.size());
  if (type.pins()) host_.pin_globally(reinterpret_cast<std::uintptr_t>(memory), holder);
  return true;
}

}  // namespace isthmus
