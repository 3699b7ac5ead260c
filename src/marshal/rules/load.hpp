// Giving the host copies of what is in memory, so that nothing it holds can dangle.
#pragma once

#include <cmath>
#include <cstring>

#include "marshal/marshaller.hpp"
#include "marshal/usual_plain.hpp"
#include "model/spelling.hpp"
#include "support/unicode.hpp"

namespace isthmus {

template <MarshalHost Host>
auto Marshaller<Host>::load_integer(const Type& type, const Integer& integer) -> Made {
  const Scalar scalar = type.scalar;
  if (Host::has_big_integers && type.is_big) return host_.make_wide(integer);
  if (scalar == Scalar::boolean) return host_.make_boolean(integer.bits != 0);
  if (scalar == Scalar::u64) return host_.make_unsigned(static_cast<std::uint64_t>(integer.bits));
  if (!integer.is_in(range_of(Scalar::i64))) return host_.make_wide(integer);
  return host_.make_integer(static_cast<std::int64_t>(integer.bits));
}

template <MarshalHost Host>
auto Marshaller<Host>::load_scalar(const Type& type, const std::byte* memory, const Place& place)
    -> Made {
  const Scalar scalar = type.scalar;
  if (size_of(scalar) <= 8) return make_word(host_, type, memory);
  if (!is_real(scalar)) return load_integer(type, read_integer(scalar, memory));
  const long double exact = read_real(scalar, memory);
  const auto rounded = static_cast<double>(exact);
  if (!std::isinf(rounded) || std::isinf(exact)) return host_.make_real(rounded);
  return refuse(place.out_of_range(exact, *built_in_type("f64")));
}

template <MarshalHost Host>
auto Marshaller<Host>::load_text(const Type& type, Elements text, const Place& place) -> Made {
  if (type.unit_size == 1) {
    const std::string_view bytes(reinterpret_cast<const char*>(text.data), text.count);
    if (Made made = host_.make_text(bytes)) return made;
    const auto invalid = find_invalid_utf8(bytes);
    if (!invalid) return {};
    return refuse(
        place.fault(ErrorKind::value,
                    "the text is not valid UTF-8 at byte {}; to take it as bytes, declare "
                    "`[u8; nul]` or `[u8; n]`",
                    *invalid));
  }
  const auto& narrowed =
      scratch_.make<std::optional<std::string>>(narrow(text.data, text.count, type.unit_size));
  if (narrowed) return host_.make_text(*narrowed);
  return refuse(place.fault(ErrorKind::value, "the text is not valid UTF-{}", type.unit_size * 8));
}

template <MarshalHost Host>
auto Marshaller<Host>::load_elements(const Type& element, Elements elements, const Place& place)
    -> Made {
  if (element.comes_as_bytes()) {
    return host_.make_bytes({reinterpret_cast<const char*>(elements.data), elements.count});
  }
  if (element.is_word()) return make_word_list(host_, element, elements.data, elements.count);
  Made list = host_.make_list(elements.count);
  const std::size_t size = element.size();
  for (std::size_t index = 0; list && index < elements.count; ++index) {
    const typename Host::Scope scope(host_);
    Made item =
        load(element, elements.data + (index * size), place.element(index + Host::first_index));
    if (!item) return {};
    if (element.nullable && host_.is_null(item)) host_.note_gap(list, elements.count);
    host_.set_item(list, index, std::move(item));
  }
  return list;
}

template <MarshalHost Host>
auto Marshaller<Host>::load_struct(const Type& type, const std::byte* memory, const Place& place)
    -> Made {
  Made copy = host_.make_object(library_, type.structure->type, 1, false);
  if (!copy) return copy;
  std::memcpy(host_.object_of(copy)->data, memory, type.size());
  if (type.pins() && !copy_pointees(copy, place)) return {};
  return copy;
}

template <MarshalHost Host>
auto Marshaller<Host>::borrow_handle(const Handle& type, std::uintptr_t value, const Value* lender)
    -> Made {
  Handles& handles = call_.runtime().handles;
  if (HandleState* owned = handles.find_owned(type, value)) return host_.object_for(*owned);
  Made made = host_.make_handle(library_->home_of(type), type);
  if (!made) return made;
  HandleState& handle = *host_.handle_of(made);
  if (lender != nullptr) host_.pin(made, 1, *lender);
  Handles::open_borrowed(handle, value);
  if (HandleState* parent = lender != nullptr ? host_.handle_of(*lender) : nullptr) {
    handles.adopt(*parent, handle);
  }
  return made;
}

template <MarshalHost Host>
auto Marshaller<Host>::load_handle(const Handle& type, std::uintptr_t value, const Place& place)
    -> Made {
  if (borrowing_ == Borrowing::refused &&
      call_.runtime().handles.find_owned(type, value) == nullptr) {
    return refuse(place.fault(ErrorKind::unsupported,
                              "nothing says how long this `{}` lives; receive it as `borrowed(…)`, "
                              "or declare it a `Ptr`",
                              type.name));
  }
  Made made = borrow_handle(type, value, borrowing_ == Borrowing::from_lender ? lender_ : nullptr);
  HandleState* handle = made ? host_.handle_of(made) : nullptr;
  if (borrowing_ == Borrowing::for_callback && handle != nullptr && !handle->is_owned) {
    handle->is_lent = true;
    host_.hold(scratch_, made);
    scratch_.defer([handle, &runtime = call_.runtime()] { runtime.handles.end_loan(*handle); });
  }
  return made;
}

template <MarshalHost Host>
auto Marshaller<Host>::load_pointee(const Type& type, std::byte* pointer, std::size_t length,
                                    const Place& place) -> Made {
  if (pointer == nullptr) {
    // C often gives NULL for no elements at all.
    const bool is_empty = type.is_sequence() && type.length != nullptr && length == 0;
    if (type.nullable) return host_.make_null();
    if (!is_empty) return refuse(place.unexpected_null(type));
    pointer = no_elements();
  }
  switch (type.kind) {
    case TypeKind::string: return load_text(type, {pointer, length}, place);
    case TypeKind::buffer: return load_elements(*type.element, {pointer, length}, place);
    case TypeKind::reference: return load(*type.element, pointer, place);
    case TypeKind::handle:
      return load_handle(*type.handle, reinterpret_cast<std::uintptr_t>(pointer), place);
    case TypeKind::function: {
      const Plan* plan = or_raise(library_->plan(*type.function));
      return plan != nullptr ? host_.make_callable(*plan, pointer) : Made{};
    }
    default: return host_.make_pointer(pointer);
  }
}

template <MarshalHost Host>
bool Marshaller<Host>::slot_length(const PointerSlot& slot, const Place& place,
                                   std::size_t& length) {
  const bool is_measurable = slot.type.is_sequence() && read_pointer(slot.memory) != nullptr;
  const Int128 stated = is_measurable ? slot.length() : Int128{slot.type.fixed_length.value_or(0)};
  length = static_cast<std::size_t>(stated);
  return (stated >= 0 &&
          (!is_measurable || stated < PTRDIFF_MAX / Int128{stride_of(slot.type) + 1})) ||
         raise(place.fault(ErrorKind::value, "C gave {} as the length of a `{}`", stated,
                           spell(slot.type)));
}

template <MarshalHost Host>
auto Marshaller<Host>::load_slot(const PointerSlot& slot, const Place& place) -> Made {
  const Type& type = slot.type;
  if (type.scalar != Scalar::pointer) {
    return load_handle(*type.handle,
                       static_cast<std::uintptr_t>(read_word(type.scalar, slot.memory)), place);
  }
  std::size_t length = 0;
  if (!slot_length(slot, place, length)) return {};
  return load_pointee(type, read_pointer(slot.memory), length, place);
}

template <MarshalHost Host>
auto Marshaller<Host>::load(const Type& type, const std::byte* memory, const Place& place) -> Made {
  auto* elements = const_cast<std::byte*>(memory);
  switch (type.kind) {
    case TypeKind::scalar: return load_scalar(type, memory, place);
    case TypeKind::structure: return load_struct(type, memory, place);
    case TypeKind::encoded: return load_encoded(type, memory, place);
    case TypeKind::array: {
      const std::size_t count = type.fixed_length.value_or(0);
      return load_elements(
          *type.element,
          {elements, type.is_character_array() ? count_until_zero(memory, 1, count) : count},
          place);
    }
    default: return load_slot({type, elements}, place);
  }
}

}  // namespace isthmus
