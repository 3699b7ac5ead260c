// `isthmus.unsafe`: memory behind an address that nothing vouches for.
#pragma once

#include <cstring>

#include "marshal/marshaller.hpp"
#include "model/spelling.hpp"

namespace isthmus {

/// An integer, a `Ptr`, a handle, a struct or a buffer; and perhaps bytes past it.
template <MarshalHost Host>
bool Marshaller<Host>::address_from(Value value, const Value* offset, const Place& place,
                                    std::uintptr_t& address) {
  Integer number;
  Elements bytes;
  if (void* pointer = nullptr; host_.is_null(value) || host_.peek_pointer(value, pointer)) {
    number.bits = reinterpret_cast<std::uintptr_t>(pointer);
  } else if (const HandleState* handle = host_.handle_of(value)) {
    if (!handle->is_open()) return raise(place.closed(*handle));
    number.bits = handle->value;
  } else if (extent_of(value, bytes)) {
    if (host_.object_of(value) != nullptr && usable(value, place) == nullptr) return false;
    number.bits = reinterpret_cast<std::uintptr_t>(bytes.data);
  } else if (!to_integer(*built_in_type("usize"), range_of(Scalar::u64), value, place, number)) {
    return false;
  }
  address = static_cast<std::uintptr_t>(number.bits);
  if (offset == nullptr || host_.is_null(*offset)) return true;
  if (!to_integer(*built_in_type("isize"), range_of(Scalar::i64), *offset, place, number))
    return false;
  if (address != 0) address += static_cast<std::uintptr_t>(number.bits);
  return true;
}

/// Null after a failure.
template <MarshalHost Host>
std::byte* Marshaller<Host>::memory_from(Value value, const Value* offset, const Type& type,
                                         const Place& place) {
  std::uintptr_t address = 0;
  if (!is_storable(type)) {
    raise(place.fault(ErrorKind::type, "memory cannot hold `{}`", spell(type)));
  } else if (address_from(value, offset, place, address) && address == 0) {
    raise(place.located(ErrorKind::value, "the address is null"));
  }
  return read_pointer(&address);
}

template <MarshalHost Host>
bool Marshaller<Host>::count_from(Value value, const Type& type, const Place& place,
                                  std::size_t& count) {
  Integer number;
  const IntegerRange range{0, PTRDIFF_MAX / 2 / type.size()};
  if (!to_integer(*built_in_type("usize"), range, value, place, number)) return false;
  count = static_cast<std::size_t>(number.bits);
  return true;
}

template <MarshalHost Host>
auto Marshaller<Host>::unsafe_address(Value value) -> Made {
  static const std::string subject = "unsafe.address";
  std::uintptr_t address = 0;
  return address_from(value, nullptr, Place::of(subject), address) ? host_.make_unsigned(address)
                                                                   : Made{};
}

template <MarshalHost Host>
auto Marshaller<Host>::unsafe_pointer(Value value, Value offset) -> Made {
  static const std::string subject = "unsafe.pointer";
  std::uintptr_t address = 0;
  if (!address_from(value, &offset, Place::of(subject), address)) return {};
  return address == 0 ? host_.make_null() : host_.make_pointer(read_pointer(&address));
}

template <MarshalHost Host>
auto Marshaller<Host>::unsafe_read(Value address, Library* library, const Type& type, Value offset)
    -> Made {
  static const std::string subject = "unsafe.read";
  library_ = library;
  borrowing_ = Borrowing::from_lender;
  const std::byte* memory = memory_from(address, &offset, type, Place::of(subject));
  return memory != nullptr ? load(type, memory, Place::of(subject)) : Made{};
}

template <MarshalHost Host>
bool Marshaller<Host>::unsafe_write(Value address, Library* library, const Type& type, Value value,
                                    Value offset) {
  static const std::string subject = "unsafe.write";
  const Place place = Place::of(subject);
  library_ = library;
  if (type.pins() && host_.object_of(value) == nullptr && host_.handle_of(value) == nullptr) {
    return raise(place.fault(
        ErrorKind::type,
        "nothing would keep a `{}` alive; write the `Ptr` of a buffer that you keep", spell(type)));
  }
  std::byte* memory = memory_from(address, &offset, type, place);
  const Made holder = memory != nullptr ? hold_converted(type, value, place) : Made{};
  if (holder) std::memcpy(memory, host_.object_of(holder)->data, type.size());
  return static_cast<bool>(holder);
}

template <MarshalHost Host>
auto Marshaller<Host>::unsafe_view(Value address, Library* library, const Type& type, Value count)
    -> Made {
  static const std::string subject = "unsafe.view";
  const Place place = Place::of(subject);
  std::size_t elements = 1;
  std::byte* memory = memory_from(address, nullptr, type, place);
  if (memory == nullptr || (!host_.is_null(count) && !count_from(count, type, place, elements)))
    return {};
  Made view =
      host_.make_view(library, type, type.structure == nullptr || !host_.is_null(count), nullptr);
  if (!view) return view;
  host_.object_of(view)->view_foreign(memory, elements);
  host_.pin(view, 1, address);
  return view;
}

template <MarshalHost Host>
auto Marshaller<Host>::unsafe_bytes(Value address, Value count, bool is_text) -> Made {
  static const std::array<std::string, 2> subjects{"unsafe.bytes", "unsafe.string"};
  const Place place = Place::of(subjects[is_text ? 1 : 0]);
  Elements bytes{memory_from(address, nullptr, byte_type(), place)};
  if (bytes.data == nullptr) return {};
  if (host_.is_null(count)) {
    bytes.count = count_until_zero(bytes.data, 1);
  } else if (!count_from(count, byte_type(), place, bytes.count)) {
    return {};
  }
  return is_text ? load_text(*built_in_type("string"), bytes, place)
                 : load_elements(byte_type(), bytes, place);
}

}  // namespace isthmus
