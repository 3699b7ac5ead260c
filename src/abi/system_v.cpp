// The System V AMD64 psABI, section 3.2.3, "Parameter Passing".
#include <algorithm>
#include <map>
#include <utility>

#include "abi/conventions.hpp"

namespace isthmus {
namespace {

enum class Class : std::uint8_t { none, integer, sse, x87, x87_up, memory };

/// One class for each eightbyte.
using Classes = std::array<Class, 2>;

constexpr Classes in_memory{Class::memory, Class::memory};
constexpr std::uint32_t vector_registers = 8;

/// Aggregate rule 4: the class of an eightbyte that two fields share.
Class merged(Class left, Class right) {
  const auto either = [&](Class wanted) { return left == wanted || right == wanted; };
  if (left == right || right == Class::none) return left;
  if (left == Class::none) return right;
  if (either(Class::memory)) return Class::memory;
  return either(Class::integer) ? Class::integer : Class::memory;
}

void merge(Classes& whole, const Classes& part) {
  whole = {merged(whole[0], part[0]), merged(whole[1], part[1])};
}

Classes covering(Class kind, std::uint64_t offset, std::uint64_t size) {
  if (size == 0) return {};
  return {offset < 8 ? kind : Class::none, offset + size > 8 ? kind : Class::none};
}

Classes classify_scalar(Scalar scalar, std::uint64_t offset) {
  if (scalar == Scalar::f80) return {Class::x87, Class::x87_up};
  return covering(is_real(scalar) ? Class::sse : Class::integer, offset, size_of(scalar));
}

class Classifier {
 public:
  Classes classify(const AbiType& type) {
    if (type.structure == nullptr) return classify_scalar(type.scalar, 0);
    // Rules 1 and 5c: only a vector fills more than two eightbytes and stays in registers.
    return type.size() > 16 ? in_memory : classify_struct(*type.structure, 0);
  }

 private:
  Classes classify_struct(const Struct& structure, std::uint64_t offset) {
    Classes classes{};
    for (const Field& field : structure.fields) {
      const std::uint64_t at = offset + field.offset;
      merge(classes,
            field.bits ? classify_bits(field, *field.bits, at) : classify_field(field.type, at));
    }
    // Rules 5a and 5b.
    const bool is_split_x87 = classes[1] == Class::x87_up && classes[0] != Class::x87;
    const bool has_memory = classes[0] == Class::memory || classes[1] == Class::memory;
    return is_split_x87 || has_memory ? in_memory : classes;
  }

  static Classes classify_bits(const Field& field, std::uint32_t bits, std::uint64_t offset) {
    return covering(Class::integer, offset, bits == 0 ? 0 : (field.bit_offset + bits + 7) / 8);
  }

  Classes classify_field(const Type& type, std::uint64_t offset) {
    // Rule 1: an unaligned field.
    if (offset % type.alignment() != 0) return in_memory;
    if (type.size() == 0) return {};
    if (type.kind == TypeKind::array) return classify_array(type, offset);
    if (type.kind != TypeKind::structure) return classify_scalar(type.scalar, offset);
    const auto [known, is_new] = nested_.try_emplace({type.structure, offset});
    if (is_new) known->second = classify_struct(*type.structure, offset);
    return known->second;
  }

  Classes classify_array(const Type& array, std::uint64_t offset) {
    Classes classes{};
    for (std::uint64_t at = 0; at < array.size(); at += array.element->size()) {
      merge(classes, classify_field(*array.element, offset + at));
    }
    return classes;
  }

  /// Unions of unions reach one struct by exponentially many paths.
  std::map<std::pair<const Struct*, std::uint64_t>, Classes> nested_;
};

/// The registers that are still free, for the arguments or for the result.
struct FreeRegisters {
  std::span<const Register> integers;
  std::uint32_t next_vector = 0;

  /// "If there are no registers available for any eightbyte", the value takes none.
  bool take(const Classes& classes, Passing& value) {
    const auto needs = [&](Class kind) {
      return static_cast<std::size_t>(std::ranges::count(classes, kind));
    };
    if (needs(Class::memory) + needs(Class::x87) != 0 || needs(Class::integer) > integers.size() ||
        next_vector + needs(Class::sse) > vector_registers) {
      return false;
    }
    for (const std::uint32_t offset : {0U, 8U}) {
      const std::uint32_t size = std::min(travelling_size(value) - offset, 8U);
      if (classes[offset / 8] == Class::sse) {
        value.add({Storage::vector, next_vector++, offset, size < 8 ? 4U : 8U});
      } else if (classes[offset / 8] == Class::integer) {
        value.add({Storage::integer, integers.front(), offset, size});
        integers = integers.subspan(1);
      }
    }
    return true;
  }
};

Passing place_result(const AbiType& type, const Classes& classes, FreeRegisters& arguments) {
  static constexpr std::array integers{x86_64::rax, x86_64::rdx};
  Passing value = unplaced(type);
  if (classes[0] == Class::x87) {
    value.add({Storage::x87, 0, 0, 10});
  } else if (!FreeRegisters{integers}.take(classes, value)) {
    // "Returning of Values", 2: the address goes "as if it were the first argument".
    value.by_address = true;
    arguments.take({Class::integer, Class::none}, value);
  }
  return value;
}

}  // namespace

void place_system_v(const Signature& signature, Placement& placement) {
  Classifier classifier;
  FreeRegisters free{argument_registers(Convention::system_v)};
  if (const auto& result = signature.result) {
    placement.result = place_result(*result, classifier.classify(*result), free);
  }
  for (const AbiType& type : signature.parameters) {
    Passing value = unplaced(type, is_variadic(signature, placement.arguments.size()));
    if (!free.take(classifier.classify(type), value)) {
      push(placement, value, travelling_size(value), std::max(value.alignment, 8U));
    }
    placement.arguments.push_back(value);
  }
  placement.vectors_used = static_cast<std::uint8_t>(free.next_vector);
}

}  // namespace isthmus
