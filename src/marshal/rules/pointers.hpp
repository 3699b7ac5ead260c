// What a pointer that a script supplies leads to, and what keeps that alive.
#pragma once

#include <cstring>

#include "marshal/marshaller.hpp"
#include "model/spelling.hpp"
#include "support/unicode.hpp"

namespace isthmus {

/// Terminated, and valid until the call ends.
template <MarshalHost Host>
bool Marshaller<Host>::view_text(const Type& type, Value value, const Place& place,
                                 Elements& text) {
  std::string_view bytes;
  const Read read =
      host_.peek_text(value, bytes) ? Read::done : host_.read_text(value, scratch_, bytes);
  if (read == Read::raised) return false;
  if (read == Read::mismatch) return mismatch(type, value, place);
  if (read == Read::invalid || (type.unit_size > 1 && find_invalid_utf8(bytes))) {
    return raise(
        place.located(ErrorKind::value, "the text is not valid Unicode; pass it as bytes"));
  }
  if (const std::size_t at = type.length == nullptr ? bytes.find('\0') : bytes.npos;
      at != bytes.npos) {
    return raise(place.embedded_nul(at));
  }
  text = {reinterpret_cast<std::byte*>(const_cast<char*>(bytes.data())), bytes.size()};
  if (type.unit_size == 1) return true;
  text.data = scratch_.try_allocate((bytes.size() + 1) * type.unit_size, type.unit_size, true);
  if (text.data == nullptr) return raise(place.no_memory(bytes.size(), type.unit_size));
  text.count = widen(bytes, type.unit_size, text.data);
  return true;
}

/// The elements of a buffer of ours or of the host's, in place until the call ends.
template <MarshalHost Host>
bool Marshaller<Host>::view_buffer(const Type& type, Value value, const Place& place,
                                   Elements& elements) {
  const Type& element = *type.element;
  BufferView view;
  if (const Object* object = host_.object_of(value)) {
    if (!object->holds(element)) return mismatch(type, value, place);
    if (usable(value, place) == nullptr) return false;
    if (type.access == Access::mut && object->root->is_read_only)
      return raise(place.mismatch(type, describe(value) + ", which is read-only"));
    view = {object->data, object->size()};
    elements = {object->data, object->count};
  } else {
    const Read read = host_.read_buffer(value, element, scratch_, view);
    if (read == Read::raised) return false;
    if (read == Read::invalid) {
      return raise(
          place.fault(ErrorKind::value, "{} is not contiguous in C's order", describe(value)));
    }
    if (read == Read::mismatch) return mismatch(type, value, place);
    if (!view.holds(element)) {
      return raise(place.fault(ErrorKind::type, "expected elements of `{}` for `{}`, got {}",
                               spell(element), spell(type), describe(value)));
    }
    if (type.access == Access::mut && !view.is_writable) {
      return raise(place.mismatch(type, describe(value) + ", which is read-only"));
    }
    elements = {view.data != nullptr ? view.data : no_elements(),
                elements_in(view.size, element.size())};
  }
  return type.kind == TypeKind::array || view.is_aligned_for(element) ||
         raise(place.fault(ErrorKind::value, "the memory is not aligned to the {} that `{}` needs",
                           counted(element.alignment(), "byte"), spell(element)));
}

template <MarshalHost Host>
auto Marshaller<Host>::copy_elements(const Type& element, Elements elements, bool is_terminated)
    -> Made {
  Made copy = host_.make_object(library_, element, elements.count + (is_terminated ? 1 : 0), true);
  if (!copy) return copy;
  Object& object = *host_.object_of(copy);
  object.count = elements.count;
  if (elements.data != nullptr) std::memcpy(object.data, elements.data, object.size());
  return copy;
}

/// The value itself if C can use it in place, or else a buffer of ours with its elements.
template <MarshalHost Host>
auto Marshaller<Host>::as_buffer(const Type& type, Value value, const Place& place) -> Made {
  const Type& element = *type.element;
  const auto size =
      has_memory(value) || type.access == Access::mut ? std::nullopt : host_.list_size(value);
  Elements elements{nullptr, size.value_or(0)};
  if (!size && !type.nul_terminated) return host_.share(value);
  if (!size && !view_buffer(type, value, place, elements)) return {};
  if (type.access == Access::mut) {
    if (count_until_zero(elements.data, element.size(), elements.count) < elements.count) {
      return host_.share(value);
    }
    return refuse(
        place.fault(ErrorKind::value, "nothing in the buffer ends the `{}`", spell(type)));
  }

  Made copy = copy_elements(element, {nullptr, elements.count}, type.nul_terminated);
  if (!copy) return copy;
  const Value owner = copy;
  std::byte* room = host_.object_of(owner)->data;
  if (size ? !store_items(element, value, {room, *size}, place, &owner)
           : !copy_values(value, element, elements, room, &owner)) {
    return {};
  }
  if (!type.nul_terminated) return copy;
  const std::size_t end = count_until_zero(room, element.size(), elements.count);
  if (end == elements.count) return copy;
  return refuse(place.element(end + Host::first_index)
                    .fault(ErrorKind::value, "a zero here would end the `{}` early", spell(type)));
}

/// An object of ours that holds the value as a `type`, with all that its pointers lead to.
template <MarshalHost Host>
auto Marshaller<Host>::hold_converted(const Type& type, Value value, const Place& place) -> Made {
  const bool is_struct = type.kind == TypeKind::structure;
  Made holder = host_.make_object(library_, is_struct ? type.structure->type : type, 1, !is_struct);
  if (!holder) return holder;
  const Value owner = holder;
  if (!store(type, value, host_.object_of(owner)->data, place, &owner)) return {};
  return holder;
}

/// What a `ref` or `mut` points to: the script's own struct or buffer, or for `ref` a copy.
template <MarshalHost Host>
auto Marshaller<Host>::as_target(const Type& type, Value value, const Place& place) -> Made {
  const Type& element = *type.element;
  const Object* object = host_.object_of(value);
  const bool is_in_place =
      object != nullptr && !object->is_buffer && object->type->structure == element.structure;
  if (is_in_place && type.access == Access::mut && object->root->is_read_only)
    return refuse(place.mismatch(type, describe(value) + ", which is read-only"));
  if (is_in_place && BufferView{object->data, 1}.is_aligned_for(element)) {
    return usable(value, place) != nullptr ? host_.share(value) : Made{};
  }
  if (type.access == Access::ref) return hold_converted(element, value, place);
  if (is_in_place) {
    return refuse(place.fault(ErrorKind::value, "this `{}` lies unaligned in a packed struct",
                              spell(element)));
  }
  Elements elements;
  if (!view_buffer(type, value, place, elements)) return {};
  if (elements.count > 0) return host_.share(value);
  return refuse(place.fault(ErrorKind::value, "the buffer is empty, and `{}` needs one element",
                            spell(type)));
}

template <MarshalHost Host>
HandleState* Marshaller<Host>::as_handle(const Type& type, Value value, const Place& place) {
  HandleState* handle = host_.handle_of(value);
  if (handle == nullptr || handle->type != type.handle) {
    mismatch(type, value, place);
    return nullptr;
  }
  if (handle->is_open()) return handle;
  raise(place.closed(*handle));
  return nullptr;
}

/// The bytes that an object or a locked buffer spans.
template <MarshalHost Host>
bool Marshaller<Host>::extent_of(Value backing, Elements& bytes) {
  if (const Object* object = host_.object_of(backing)) {
    bytes = {object->data, object->size()};
    return true;
  }
  BufferView view;
  if (!host_.peek_buffer(backing, byte_type(), view) &&
      host_.read_buffer(backing, byte_type(), scratch_, view) != Read::done) {
    return false;
  }
  bytes = {view.data != nullptr ? view.data : no_elements(), view.size};
  return true;
}

/// A function pointer that C gave goes back as it is. False, with no error, for any other value.
template <MarshalHost Host>
bool Marshaller<Host>::store_c_function(const Type& type, Value value, std::byte* memory) {
  void* address = nullptr;
  const Plan* plan = host_.callable_of(value, address);
  if (plan == nullptr || !is_same_function(*plan->method, *type.function)) return false;
  write(memory, address);
  return true;
}

template <MarshalHost Host>
auto Marshaller<Host>::back_function(const Type& type, Value value, std::byte* memory,
                                     const Place& place) -> Made {
  if (!host_.is_function(value)) {
    mismatch(type, value, place);
    return {};
  }
  const auto subject = [&] { return "the callback in " + place.describe(); };
  const Plan* plan = or_raise(library_->callback_plan(type, nullptr, subject));
  Callback* callback = plan != nullptr ? new_callback(*plan, value, Lifetime::lasting) : nullptr;
  if (callback == nullptr) return {};
  write(memory, callback->trampoline.address());
  return host_.make_guard(value, *callback);
}

/// Writes the pointer, and gives what keeps it valid. `stored` is what reading it gives back.
template <MarshalHost Host>
auto Marshaller<Host>::back_pointer(const Type& type, Value value, std::byte* memory,
                                    const Place& place, Made& stored) -> Made {
  Elements elements;
  Made backing;
  const bool is_raw_text =
      type.kind == TypeKind::raw_pointer && type.element->is_byte() && !has_memory(value);
  if (type.kind == TypeKind::string || is_raw_text) {
    if (!view_text(type, value, place, elements)) return {};
    backing = copy_elements(unit_type(type), elements, true);
  } else {
    stored = type.kind == TypeKind::buffer      ? as_buffer(type, value, place)
             : type.kind == TypeKind::reference ? as_target(type, value, place)
                                                : host_.share(value);
    if (!stored || (type.kind == TypeKind::buffer && !view_buffer(type, stored, place, elements))) {
      return {};
    }
    const bool is_ours = host_.object_of(stored) != nullptr;
    if (!is_ours && !host_.is_buffer(stored)) {
      mismatch(type, value, place);
      return {};
    }
    if constexpr (requires { host_.can_lock(stored); }) {
      if (!is_ours && !host_.can_lock(stored))
        return refuse(place.fault(ErrorKind::type, "C cannot keep {}", describe(stored)));
    }
    backing = is_ours ? host_.share(stored) : host_.lock_buffer(stored);
    if (type.kind == TypeKind::reference && type.access == Access::ref &&
        type.element->structure == nullptr) {
      stored = {};  // Reading it gives the value, not our copy of it.
    }
  }
  if (!backing) return backing;
  if (type.fixed_length && elements.count != *type.fixed_length) {
    return refuse(place.wrong_length(type, elements.count, *type.fixed_length));
  }
  if (!extent_of(backing, elements)) {
    return refuse(place.fault(ErrorKind::value, "{} is not contiguous", describe(value)));
  }
  write(memory, elements.data);
  return backing;
}

/// Into memory that outlives the call, so `owner` pins whatever the pointer leads to.
template <MarshalHost Host>
bool Marshaller<Host>::store_pointer(const Type& type, Value value, std::byte* memory,
                                     const Place& place, Value owner) {
  const typename Host::Scope scope(host_);
  void* address = nullptr;
  const bool is_raw = type.kind == TypeKind::raw_pointer;
  if (host_.is_null(value) || (is_raw && host_.peek_pointer(value, address))) {
    if (!type.nullable) return mismatch(type, value, place);
    write(memory, address);
    return true;
  }
  if (type.kind == TypeKind::function && store_c_function(type, value, memory)) return true;
  Made stored;
  Made backing;
  const HandleState* any_handle = is_raw ? host_.handle_of(value) : nullptr;
  if (type.kind == TypeKind::handle || any_handle != nullptr) {
    const HandleState* handle = as_handle(is_raw ? any_handle->type->type : type, value, place);
    if (handle == nullptr) return false;
    write_word(type.size(), memory, handle->value);
    backing = host_.share(value);
    stored = host_.share(value);
  } else if (type.kind == TypeKind::function) {
    stored = host_.share(value);
    backing = back_function(type, value, memory, place);
  } else {
    backing = back_pointer(type, value, memory, place, stored);
  }
  if (!backing) return false;
  host_.pin(owner, pin_key(memory, Pin::backing), backing);
  if (stored) host_.pin(owner, pin_key(memory, Pin::stored), stored);
  return true;
}

}  // namespace isthmus
