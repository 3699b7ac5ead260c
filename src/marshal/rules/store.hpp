// Writing a host's value into memory, with every check.
#pragma once

#include <cstring>

#include "marshal/marshaller.hpp"
#include "marshal/usual_plain.hpp"
#include "model/limits.hpp"
#include "model/spelling.hpp"

namespace isthmus {

template <MarshalHost Host>
std::string Marshaller<Host>::describe(Value value) {
  if (const HandleState* handle = host_.handle_of(value)) {
    return text("a `{}` handle", handle->type->name);
  }
  const Object* object = host_.object_of(value);
  return object != nullptr ? isthmus::describe(*object) : host_.describe(value);
}

template <MarshalHost Host>
bool Marshaller<Host>::mismatch(const Type& type, Value value, const Place& place) {
  std::string came = describe(value);
  const Type& named = type.kind == TypeKind::reference ? *type.element : type;
  if (const Object* object = host_.object_of(value);
      (object != nullptr && named.structure != nullptr && !object->is_buffer &&
       object->type->structure != named.structure &&
       object->type->structure->name == named.structure->name) ||
      (type.handle != nullptr && came == text("a `{}` handle", type.handle->name))) {
    came += " of other declarations; share a type with `use`";
  }
  return raise(place.mismatch(type, came));
}

template <MarshalHost Host>
bool Marshaller<Host>::to_integer(const Type& type, const IntegerRange& range, Value value,
                                  const Place& place, Integer& integer) {
  bool truth = false;
  std::int64_t word = 0;
  Read read = type.scalar == Scalar::boolean ? host_.read_boolean(value, truth) : Read::mismatch;
  if (read == Read::done) {
    integer = {truth ? 1U : 0U};
  } else if (host_.peek_integer(value, word)) {
    const bool is_bits = Host::u64_keeps_bits && range.highest == UINT64_MAX;
    integer = is_bits ? Integer{static_cast<std::uint64_t>(word)} : Integer::of(word);
    read = Read::done;
  } else if (read == Read::mismatch) {
    read = host_.read_integer(value, integer);
  }
  switch (read) {
    case Read::done:
      return integer.is_in(range) || raise(place.out_of_range(integer.to_string(), type, range));
    case Read::inexact:
      return raise(integer.is_in(range)
                       ? place.fault(ErrorKind::overflow,
                                     "{} is past 2^53, where a number may have lost digits; pass "
                                     "a bigint",
                                     integer.to_string())
                       : place.out_of_range(integer.to_string(), type, range));
    case Read::mismatch: return mismatch(type, value, place);
    case Read::invalid: return raise(place.out_of_range("the integer", type, range));
    default: return false;
  }
}

template <MarshalHost Host>
bool Marshaller<Host>::store_real(const Type& type, Value value, std::byte* memory,
                                  const Place& place) {
  long double real = 0;
  Integer whole;
  // A `long double` holds every 64-bit integer exactly, where a double on the way would round it.
  Read read = type.scalar != Scalar::f64 ? host_.read_integer(value, whole) : Read::mismatch;
  const bool is_integer = read == Read::done && whole.bits != 0;  // Zero may have had a sign.
  if (!is_integer && read != Read::raised) read = host_.read_real(value, real);
  if (read == Read::mismatch) return mismatch(type, value, place);
  if (read == Read::invalid) {
    return raise(
        place.fault(ErrorKind::overflow, "the number is out of range for `{}`", spell(type)));
  }
  if (read == Read::raised) return false;
  const long double exact = is_integer ? whole.to_real() : real;
  return write_real(type.scalar, memory, exact) || raise(place.out_of_range(exact, type));
}

template <MarshalHost Host>
bool Marshaller<Host>::store(const Type& type, Value value, std::byte* memory, const Place& place,
                             const Value* owner) {
  switch (type.kind) {
    case TypeKind::scalar: {
      if (is_real(type.scalar)) return store_real(type, value, memory, place);
      Integer integer;
      if (!to_integer(type, range_of(type), value, place, integer)) return false;
      write_integer(type.scalar, memory, integer.bits);
      return true;
    }
    case TypeKind::pointer: {
      void* address = nullptr;
      if (host_.is_null(value) ? !type.nullable : !host_.peek_pointer(value, address)) {
        return mismatch(type, value, place);
      }
      write(memory, address);
      return true;
    }
    case TypeKind::structure: return store_struct(type, value, memory, place, owner);
    case TypeKind::array: return store_array(type, value, memory, place, owner);
    case TypeKind::encoded: return store_encoded(type, value, memory, place);
    default: return store_pointer(type, value, memory, place, *owner);
  }
}

/// The copy shares what the original's pointers lead to.
template <MarshalHost Host>
bool Marshaller<Host>::copy_values(Value source, const Type& type, Elements from, std::byte* to,
                                   const Value* owner) {
  if (from.count > 0) std::memmove(to, from.data, from.count * type.size());
  return for_each_pointer({type, from.data}, from.count, [&](const PointerSlot& slot) {
    for (const Pin pin : {Pin::stored, Pin::backing}) {
      const typename Host::Scope scope(host_);
      const std::uintptr_t key = pin_key(to + (slot.memory - from.data), pin);
      const Made pinned = host_.pinned(source, pin_key(slot.memory, pin));
      pinned ? host_.pin(*owner, key, pinned) : host_.unpin(*owner, key);
    }
    return true;
  });
}

template <MarshalHost Host>
bool Marshaller<Host>::store_struct(const Type& type, Value value, std::byte* memory,
                                    const Place& place, const Value* owner) {
  const Object* object = host_.object_of(value);
  if (object != nullptr && !object->is_buffer && object->type->structure == type.structure) {
    if (usable(value, place) == nullptr) return false;
    if (!type.pins() || !object->root->is_foreign || object->in_union) {
      return copy_values(value, type, {object->data, 1}, memory, owner);
    }
    // What C's own struct points to lasts no longer than it does.
    const Made copy = load_struct(type, object->data, place);
    return copy && copy_values(copy, type, {host_.object_of(copy)->data, 1}, memory, owner);
  }
  if constexpr (PeeksInside<Host>) {
    if (object == nullptr && !type.pins() &&
        put_usual_plain(host_.inside(), type, host_.as_inside(value), memory))
      return true;
  }
  if (BufferView view; object == nullptr && host_.is_buffer(value)) {
    const Read read = host_.read_buffer(value, type, scratch_, view);
    if (read == Read::raised) return false;
    if (read == Read::done && view.holds(type)) {
      if (view.size == type.size()) return copy_values(value, type, {view.data, 1}, memory, owner);
      return raise(
          place.mismatch(type, text("an array of {}", elements_in(view.size, type.size()))));
    }
  }
  if (object != nullptr || !host_.is_record(value)) return mismatch(type, value, place);
  if (depth_ > limits::nesting) {
    return raise(place.outermost().fault(
        ErrorKind::value, "the value contains itself, or nests deeper than {}", limits::nesting));
  }
  std::memset(memory, 0, type.size());
  ++depth_;
  const auto entries = [&](Visitor visit) { return host_.for_each_entry(value, visit); };
  const bool is_stored = store_entries(*type.structure, entries, memory, place, owner);
  --depth_;
  if constexpr (requires { host_.has_only_names(value); }) {
    if (!is_stored && !host_.has_only_names(value))
      return raise(place.unknown_field(ErrorKind::type, *type.structure, ""));
  }
  return is_stored;
}

/// `memory` is zeroed. Counts are set last, since setting a pointer sets its count too.
template <MarshalHost Host>
bool Marshaller<Host>::store_entries(const Struct& structure, Entries entries, std::byte* memory,
                                     const Place& place, const Value* owner) {
  const Member** given = nullptr;  // The members of unions, which must not overlap.
  std::size_t given_count = 0;
  const auto claim = [&](const Member& member) {
    if (given == nullptr) {
      given = reinterpret_cast<const Member**>(scratch_.allocate(structure.members.size() * 8, 8));
    }
    for (const Member* other : std::span(given, given_count)) {
      if (other != &member && !other->overlaps(member)) continue;
      return raise(place.fault(ErrorKind::value, "a union takes one field, not both `{}` and `{}`",
                               std::min(other, &member)->field->name,
                               std::max(other, &member)->field->name));
    }
    given[given_count++] = &member;
    return true;
  };
  bool has_bounds = false;
  const auto store_unless_bound = [&](std::string_view name, Value value) {
    const Member* member = structure.member(name);
    if (member == nullptr) return raise(place.unknown_field(ErrorKind::type, structure, name));
    if (member->in_union && !claim(*member)) return false;
    has_bounds |= member->bounds_buffer;
    return member->bounds_buffer || store_member(*member, value, memory, place, owner);
  };
  const auto store_if_bound = [&](std::string_view name, Value value) {
    const Member* member = structure.member(name);
    return member == nullptr || !member->bounds_buffer ||
           store_member(*member, value, memory, place, owner);
  };
  return entries(store_unless_bound) && (!has_bounds || entries(store_if_bound));
}

/// Into a struct that no script has seen yet, so a failure halfway harms nothing.
template <MarshalHost Host>
bool Marshaller<Host>::store_member(const Member& member, Value value, std::byte* memory,
                                    const Place& outer, const Value* owner) {
  const Field& field = *member.field;
  if (!field.bits && !member.bounds_buffer &&
      put_usual_scalar(host_, field.type, value, memory + member.offset))
    return true;
  const Place place = outer.field(field);
  const PointerSlot slot = slot_of(member, memory);
  if (field.bits || member.bounds_buffer) {
    Integer integer;
    if (!to_integer(field.type, range_of(field), value, place, integer) ||
        (member.bounds_buffer && !check_bound(*owner, member, memory, integer, place))) {
      return false;
    }
    write_field(field, slot.memory, integer.bits);
    return true;
  }
  if (!store(field.type, value, slot.memory, place, owner)) return false;
  if (slot.sibling(field.type.length) == nullptr) return true;
  Int128 count = 0;
  if (!shared_count(*owner, slot, capacity(*owner, slot), place, count)) return false;
  write_bounds(slot, count);
  return true;
}

template <MarshalHost Host>
bool Marshaller<Host>::store_items(const Type& element, Value list, Elements room,
                                   const Place& place, const Value* owner) {
  if constexpr (PeeksInside<Host>) {
    if (Items<decltype(host_.inside())> items;
        !element.pins() && host_.inside().peek_list(host_.as_inside(list), items) &&
        items.size() == room.count && put_usual_items(host_.inside(), element, items, room.data))
      return true;
  }
  const std::size_t size = element.size();
  for (std::size_t index = 0; index < room.count; ++index) {
    const typename Host::Scope scope(host_);
    const Made item = host_.list_item(list, index);
    if (!item) {
      if (host_.list_size(list).value_or(room.count) > index) return false;
      return raise(place.located(ErrorKind::value, "the list shrank while it was being converted"));
    }
    if (!put_usual_scalar(host_, element, item, room.data + (index * size)) &&
        !store(element, item, room.data + (index * size), place.element(index + Host::first_index),
               owner)) {
      return false;
    }
  }
  return true;
}

template <MarshalHost Host>
bool Marshaller<Host>::store_array(const Type& type, Value value, std::byte* memory,
                                   const Place& place, const Value* owner) {
  const std::size_t count = type.fixed_length.value_or(0);
  if (std::string_view characters;
      type.is_character_array() && host_.peek_text(value, characters)) {
    if (characters.size() > count) {
      return raise(place.fault(ErrorKind::value, "`{}` holds at most {}, got {}", spell(type),
                               counted(count, "byte"), characters.size()));
    }
    std::memset(memory, 0, count);
    std::memcpy(memory, characters.data(), characters.size());
    return true;
  }
  if (const auto size = has_memory(value) ? std::nullopt : host_.list_size(value)) {
    if (*size != count) return raise(place.wrong_length(type, *size, count));
    return store_items(*type.element, value, {memory, count}, place, owner);
  }
  Elements elements;
  if (!view_buffer(type, value, place, elements)) return false;
  if (elements.count != count) return raise(place.wrong_length(type, elements.count, count));
  return copy_values(value, *type.element, elements, memory, owner);
}

}  // namespace isthmus
