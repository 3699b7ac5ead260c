// AAPCS64, "Parameter passing rules", and where Apple's "Writing ARM64 code for Apple platforms"
// departs from it.
#include <algorithm>
#include <map>

#include "abi/conventions.hpp"

namespace isthmus {
namespace {

constexpr std::uint32_t registers_of_a_kind = 8;
constexpr Register result_address_register = 8;

/// Finds "Homogeneous Floating-point Aggregates": up to four members of one type, with no padding.
/// Each answer is the size of that type, or 0 for any other value.
class Homogeneity {
 public:
  std::uint32_t of(const AbiType& type) {
    if (type.structure == nullptr) return of(type.scalar);
    const std::uint32_t member = type.size() > 64 ? 0 : of(*type.structure);
    return type.size() <= 4 * member ? member : 0;
  }

 private:
  static std::uint32_t of(Scalar scalar) { return is_real(scalar) ? size_of(scalar) : 0; }

  std::uint32_t of(const Struct& structure) {
    std::uint32_t member = 0;
    std::uint64_t filled = 0;
    for (const Field& field : structure.fields) {
      if (holds_nothing(field)) continue;
      const std::uint32_t size = of(field.type);
      if (size == 0 || (member != 0 && member != size)) return 0;
      member = size;
      filled = std::max(filled, (structure.is_union ? 0 : filled) + field.type.size());
    }
    return filled == structure.size ? member : 0;
  }

  std::uint32_t of(const Type& type) {
    if (type.kind == TypeKind::array) return type.size() == 0 ? 0 : of(*type.element);
    if (type.kind != TypeKind::structure) return of(type.scalar);
    const auto [known, is_new] = nested_.try_emplace(type.structure);
    if (is_new) known->second = of(*type.structure);
    return known->second;
  }

  static bool holds_nothing(const Field& field) {
    return field.bits == 0U || (field.type.kind == TypeKind::structure && field.type.size() == 0);
  }

  /// Unions of unions reach one struct by exponentially many paths.
  std::map<const Struct*, std::uint32_t> nested_;
};

/// Deals `value` out to the registers from `next` on, `step` bytes to each. Rules C.3 and C.13:
/// once a value does not fit, no later one gets a register of that kind.
bool take_registers(Passing& value, Storage storage, std::uint32_t step, std::uint32_t& next) {
  const std::uint32_t size = travelling_size(value);
  if (next + ((size + step - 1) / step) > registers_of_a_kind) {
    next = registers_of_a_kind;
    return false;
  }
  for (std::uint32_t offset = 0; offset < size; offset += step) {
    value.add({storage, next++, offset, std::min(step, size - offset)});
  }
  return true;
}

class Arranger {
 public:
  explicit Arranger(Placement& placement)
      : placement_(placement), apple_(placement.convention == Convention::apple_arm64) {}

  /// "Result return": in the registers that it would take as a first argument, or else at `x8`.
  Passing result(const AbiType& type) {
    Passing value = unplaced(type);
    const std::uint32_t member = homogeneity_.of(type);
    std::uint32_t first = 0;
    if (member != 0) {
      take_registers(value, Storage::vector, member, first);
    } else if (value.size <= 16) {
      take_registers(value, Storage::integer, 8, first);
    } else {
      value.by_address = true;
      value.add({Storage::integer, result_address_register, 0, 8});
    }
    return value;
  }

  Passing argument(const AbiType& type, bool variadic) {
    Passing value = unplaced(type, variadic);
    const std::uint32_t member = homogeneity_.of(type);
    value.by_address = member == 0 && value.size > 16;  // B.4
    const std::uint32_t alignment = value.by_address ? 8 : slot_alignment(type);
    if (apple_ && variadic) {
      // Apple: variadic arguments never take registers.
      push(placement_, value, travelling_size(value), alignment);
    } else if (!take(value, member, alignment)) {
      spill(value, type, member, alignment);
    }
    return value;
  }

 private:
  /// B.6, C.4 and C.14: 8 or 16, by the alignment before any `align(n)`. Apple counts that too.
  [[nodiscard]] std::uint32_t slot_alignment(const AbiType& type) const {
    const bool natural = type.structure != nullptr && !apple_;
    return std::clamp(natural ? type.structure->natural_alignment : type.alignment(), 8U, 16U);
  }

  bool take(Passing& value, std::uint32_t member, std::uint32_t alignment) {
    if (member != 0) {  // C.1 and C.2
      const std::uint32_t step = value.widening == Widening::to_double ? 8 : member;
      return take_registers(value, Storage::vector, step, next_vector_);
    }
    // C.10, which Apple drops: such a pair starts at an even register.
    if (alignment == 16 && !apple_) next_integer_ += next_integer_ % 2;
    return take_registers(value, Storage::integer, 8, next_integer_);  // C.9, C.11 and C.12
  }

  void spill(Passing& value, const AbiType& type, std::uint32_t member, std::uint32_t alignment) {
    if (apple_ && (member != 0 || type.structure == nullptr)) {
      // Apple: scalars and homogeneous aggregates take only their own bytes.
      push(placement_, value, value.size, member != 0 ? member : value.size);
    } else {
      push(placement_, value, travelling_size(value), alignment);
      placement_.stack_size = static_cast<std::uint32_t>(align_up(placement_.stack_size, 8));
    }
  }

  Placement& placement_;
  bool apple_;
  Homogeneity homogeneity_;
  std::uint32_t next_integer_ = 0;
  std::uint32_t next_vector_ = 0;
};

}  // namespace

void place_aarch64(const Signature& signature, Placement& placement) {
  Arranger arranger(placement);
  if (signature.result) placement.result = arranger.result(*signature.result);
  for (const AbiType& type : signature.parameters) {
    const bool variadic = is_variadic(signature, placement.arguments.size());
    placement.arguments.push_back(arranger.argument(type, variadic));
  }
}

}  // namespace isthmus
