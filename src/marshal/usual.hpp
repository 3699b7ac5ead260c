// The usual case of each kind of value, which every tier tries first. Declining has no effect.
#pragma once

#include <array>
#include <cmath>
#include <cstring>

#include "marshal/host.hpp"
#include "marshal/plan.hpp"

namespace isthmus {

/// The integers of a host's that a scalar takes as they are.
template <typename Host>
[[nodiscard]] WordRange word_range(Scalar scalar) {
  static constexpr auto ranges = [] {
    std::array<WordRange, scalar_sizes.size()> all;
    for (std::size_t index = 0; index < all.size(); ++index) {
      const auto each = static_cast<Scalar>(index);
      all[index] =
          WordRange(range_of(Host::u64_keeps_bits && each == Scalar::u64 ? Scalar::i64 : each));
    }
    return all;
  }();
  return ranges[static_cast<std::size_t>(scalar)];
}

/// The upper half of a `u64`, as its bits. A host may have `peek_unsigned` for that.
template <typename Host>
[[gnu::always_inline]] inline bool peek_upper_half(Host& host, typename Host::Value value,
                                                   std::int64_t& word) {
  if constexpr (Host::u64_keeps_bits) return host.peek_integer(value, word);
  if constexpr (requires { host.peek_unsigned(value); }) {
    word = static_cast<std::int64_t>(host.peek_unsigned(value).value_or(0));
    return word < 0;
  }
  return false;
}

/// Steps are written in order and a record has 8 spare bytes, so a whole word can always be stored.
template <typename Host>
[[gnu::always_inline]] inline bool put_integer(Host& host, const Step& step,
                                               typename Host::Value value, std::byte* memory) {
  std::int64_t word = 0;
  if (!host.peek_integer(value, word) || !step.range.admits(word)) [[unlikely]] {
    if (step.range.span != INT64_MAX || !peek_upper_half(host, value, word)) return false;
  }
  write(memory, word);
  return true;
}

template <typename Host>
[[gnu::always_inline]] inline bool put_null(Host& host, const Step& step,
                                            typename Host::Value value, std::byte* memory) {
  if (!step.nullable || !host.is_null(value)) return false;
  write<void*>(memory, nullptr);
  return true;
}

/// Whether `real`, which was peeked from `value`, is finite as an `f32`, and will be rounded once.
template <typename Host>
[[gnu::always_inline]] inline bool narrows_simply(Host& host, typename Host::Value value,
                                                  double real) {
  if (std::abs(real) < highest_safe_integer) [[likely]]
    return true;
  std::int64_t word = 0;
  return std::isfinite(static_cast<float>(real)) && !host.peek_integer(value, word);
}

/// For the ops up to `text`. `op` is the step's, which the caller may know at compile time.
template <typename Host>
[[gnu::always_inline]] inline bool put_usual(Host& host, const Step& step, Op op,
                                             typename Host::Value value, std::byte* memory,
                                             std::size_t& length) {
  // Compared in order of frequency: a few branches that predict well beat a jump table.
  if (op == Op::integer) return put_integer(host, step, value, memory);
  if (op <= Op::f32) {
    double real = 0;
    if (!host.peek_real(value, real)) [[unlikely]]
      return false;
    if (op == Op::f64) {
      write(memory, real);
      return true;
    }
    write(memory, static_cast<float>(real));
    return narrows_simply(host, value, real);
  }
  if (op == Op::text) {
    std::string_view text;
    length = 0;
    if (!host.peek_text(value, text)) [[unlikely]]
      return put_null(host, step, value, memory);
    write(memory, text.data());
    length = text.size();
    return std::strlen(text.data()) == length;
  }
  if (op == Op::boolean) {
    bool truth = false;
    if (!host.peek_boolean(value, truth)) return false;
    write(memory, truth);
    return true;
  }
  void* address = nullptr;
  if (!host.peek_pointer(value, address)) return put_null(host, step, value, memory);
  write(memory, address);
  return true;
}

template <typename Host>
[[gnu::always_inline]] inline bool put_usual(Host& host, const Step& step,
                                             typename Host::Value value, std::byte* memory,
                                             std::size_t& length) {
  return put_usual(host, step, step.op, value, memory, length);
}

template <Scalar known>
struct KnownScalar {
  static constexpr Scalar scalar = known;
  static constexpr bool is_big = false;
};

/// A scalar of up to 64 bits, as a `Type`, a `Step` or a `KnownScalar` describes it.
template <typename Host, typename Described>
[[gnu::always_inline]] inline typename Host::Made make_word(Host& host, const Described& type,
                                                            const std::byte* memory) {
  const Scalar scalar = type.scalar;
  if (scalar == Scalar::i32) return host.make_integer(read<std::int32_t>(memory));
  if (scalar == Scalar::f64) return host.make_real(read<double>(memory));
  if (Host::has_big_integers && type.is_big) return host.make_wide(read_integer(scalar, memory));
  switch (scalar) {
    case Scalar::boolean: return host.make_boolean(read<std::uint8_t>(memory) != 0);
    case Scalar::u64: return host.make_unsigned(read<std::uint64_t>(memory));
    case Scalar::f32: return host.make_real(read<float>(memory));
    default: return host.make_integer(read_word(scalar, memory));
  }
}

/// Any scalar; empty if it is wide, and its value needs more than a word or a `double`.
template <typename Host>
typename Host::Made make_usual_scalar(Host& host, const Type& type, const std::byte* memory) {
  if (type.is_word()) return make_word(host, type, memory);
  if (is_real(type.scalar)) {
    const auto rounded = static_cast<double>(read_real(type.scalar, memory));
    return std::isinf(rounded) ? typename Host::Made{} : host.make_real(rounded);
  }
  const Integer integer = read_integer(type.scalar, memory);
  if (Host::has_big_integers || !integer.is_in(range_of(Scalar::i64))) return {};
  return host.make_integer(static_cast<std::int64_t>(integer.bits));
}

/// A copy of the struct's own bytes, which are no host's.
template <typename Host>
[[gnu::always_inline]] inline typename Host::Made make_usual_struct(Host& host, Library* library,
                                                                    const Struct& structure,
                                                                    const std::byte* memory) {
  typename Host::Made made = host.make_object(library, structure.type, 1, false);
  if (made) copy_small(host.object_of(made)->data, memory, structure.size);
  return made;
}

/// A scalar of up to 64 bits in an object, or empty for anything else.
template <typename Host>
[[gnu::always_inline]] inline typename Host::Made get_usual(Host& host, const Object& object,
                                                            const Type& type, std::size_t offset) {
  if (!type.is_word() || !object.is_usable()) return {};
  return make_word(host, type, object.data + offset);
}

/// An `f32`, a `long double` or a `bool`.
template <typename Host>
bool put_rarer_scalar(Host& host, Scalar scalar, typename Host::Value value, std::byte* memory) {
  if (bool truth = false; scalar == Scalar::boolean)
    return host.peek_boolean(value, truth) && (write(memory, truth), true);
  double real = 0;
  if (!host.peek_real(value, real)) return false;
  if (scalar == Scalar::f32)
    return narrows_simply(host, value, real) && (write(memory, static_cast<float>(real)), true);
  // Past that, it may be an integer that has been rounded, which a `long double` would hold.
  return std::abs(real) < highest_safe_integer && write_real(scalar, memory, real);
}

/// In exactly its own bytes.
template <typename Host>
[[gnu::always_inline]] inline bool put_usual_scalar(Host& host, const Type& type,
                                                    typename Host::Value value, std::byte* memory) {
  if (type.kind != TypeKind::scalar) return false;
  if (double real = 0; type.scalar == Scalar::f64)
    return host.peek_real(value, real) && (write(memory, real), true);
  if (!is_integer(type.scalar)) return put_rarer_scalar(host, type.scalar, value, memory);
  std::int64_t word = 0;
  if (!host.peek_integer(value, word) || !word_range<Host>(type.scalar).admits(word)) return false;
  write_integer(type.scalar, memory, static_cast<Uint128>(word));
  return true;
}

/// Into an object that no call is using.
template <typename Host>
[[gnu::always_inline]] inline bool set_usual(Host& host, const Object& object, const Type& type,
                                             std::size_t offset, typename Host::Value value) {
  return object.is_usable() && !object.root->is_in_call() && !object.root->is_read_only &&
         put_usual_scalar(host, type, value, object.data + offset);
}

template <typename Host>
typename Host::Made get_usual_member(Host& host, const Object& object, const Member& member) {
  return member.field->bits ? typename Host::Made{}
                            : get_usual(host, object, member.field->type, member.offset);
}

template <typename Host>
bool set_usual_member(Host& host, const Object& object, const Member& member,
                      typename Host::Value value) {
  return !member.field->bits && !member.field->is_const && !member.bounds_buffer &&
         set_usual(host, object, member.field->type, member.offset, value);
}

template <typename Host>
typename Host::Made get_usual_element(Host& host, const Object& object, std::ptrdiff_t index) {
  const auto at = static_cast<std::size_t>(index);
  return at < object.count
             ? get_usual(host, object, *object.type, at * size_of(object.type->scalar))
             : typename Host::Made{};
}

template <typename Host>
bool set_usual_element(Host& host, const Object& object, std::ptrdiff_t index,
                       typename Host::Value value) {
  const auto at = static_cast<std::size_t>(index);
  return at < object.count &&
         set_usual(host, object, *object.type, at * size_of(object.type->scalar), value);
}

}  // namespace isthmus
