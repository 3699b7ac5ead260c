#include "signatures/strays.hpp"

#include <algorithm>
#include <functional>
#include <span>

#include "abi/placement.hpp"

namespace isthmus::signatures {
namespace {

/// A field at any depth of a value.
struct Site {
  const Struct& owner;
  const Field& field;
  const Type& type;      ///< The field's, or that of one of its elements.
  std::uint64_t offset;  ///< From the start of the value.
  bool in_later_element;
};

using Test = std::function<bool(const Site&)>;

bool any_site(const Site& site, const Test& test);

bool any_field(const Struct& owner, std::uint64_t offset, bool later, const Test& test) {
  return std::ranges::any_of(owner.fields, [&](const Field& field) {
    return any_site({owner, field, field.type, offset + field.offset, later}, test);
  });
}

bool any_site(const Site& site, const Test& test) {
  if (site.type.kind != TypeKind::array) {
    const Struct* inner = site.type.structure;
    return test(site) ||
           (inner != nullptr && any_field(*inner, site.offset, site.in_later_element, test));
  }
  const Type& element = *site.type.element;
  for (std::uint64_t at = 0; at < site.type.size(); at += element.size()) {
    const bool later = site.in_later_element || at != 0;
    if (any_site({site.owner, site.field, element, site.offset + at, later}, test)) {
      return true;
    }
  }
  return false;
}

bool has(const AbiType& type, const Test& test) {
  return type.structure != nullptr && any_field(*type.structure, 0, false, test);
}

bool any_value(const Signature& signature, const std::function<bool(const AbiType&)>& test) {
  return std::ranges::any_of(signature.parameters, test) ||
         (signature.result && test(*signature.result));
}

bool is_zero_width_in_union(const Site& site) {
  return site.owner.is_union && site.field.bits == 0U;
}

bool is_misaligned(const Site& site) {
  return !site.field.bits && site.offset % site.type.alignment() != 0;
}

bool is_integer_data(const Site& site) {
  return site.type.structure == nullptr && site.field.bits != 0U && !is_real(site.type.scalar);
}

/// Whether every integer in the eightbyte at `start` is an unnamed bit-field, and there is one.
bool has_only_unnamed_integers(const AbiType& type, std::uint64_t start) {
  const auto has_integer = [&](bool unnamed) {
    return has(type, [&](const Site& site) {
      const std::uint64_t first = (8 * site.offset) + site.field.bit_offset;
      const std::uint64_t end = first + site.field.bits.value_or(8 * site.type.size());
      return is_integer_data(site) && site.field.is_hidden() == unnamed && end > 8 * start &&
             first < 8 * (start + 8);
    });
  };
  return has_integer(true) && !has_integer(false);
}

/// clang sizes an eightbyte of a union by one member alone, and so can drop the others' upper half.
bool may_lose_half_an_eightbyte(const AbiType& type) {
  return has(type,
             [](const Site& site) {
               return site.owner.is_union && site.type.structure != nullptr;
             }) &&
         has(type, [](const Site& site) {
           return site.type.scalar == Scalar::f32 && site.offset % 8 == 0;
         });
}

/// Whether a 128-bit integer goes on the stack while one integer register is still free.
bool leaves_r9_free(const Signature& signature) {
  const auto placement = place({Cpu::x86_64, System::gnu_linux}, signature);
  auto used = static_cast<std::ptrdiff_t>(placement->result.by_address);
  for (std::size_t index = 0; const Passing& value : placement->arguments) {
    const AbiType& type = signature.parameters[index++];
    const bool is_wide = type.structure == nullptr && is_integer(type.scalar) && value.size == 16;
    if (is_wide && used == 5) return true;
    used += std::ranges::count(value.pieces(), Storage::integer, &Piece::storage);
  }
  return false;
}

}  // namespace

bool gcc_strays_on_system_v(const Signature& signature) {
  // In a union gcc classifies a bit-field as a whole integer, which may be unaligned.
  const auto is_taken_for_an_integer = [](const Site& site) {
    return is_zero_width_in_union(site) ||
           (site.owner.is_union && site.field.bits && site.offset % site.type.size() != 0);
  };
  const auto is_seen_misaligned = [](const Site& site) {
    return is_misaligned(site) && site.type.structure == nullptr && !site.in_later_element;
  };
  return any_value(signature, [&](const AbiType& type) {
    return type.size() <= 16 && !has(type, is_seen_misaligned) &&
           (has(type, is_misaligned) || has(type, is_taken_for_an_integer));
  });
}

bool clang_strays_on_system_v(const Signature& signature) {
  return leaves_r9_free(signature) || any_value(signature, [](const AbiType& type) {
           return type.size() <= 16 &&
                  (has_only_unnamed_integers(type, 0) || has_only_unnamed_integers(type, 8) ||
                   may_lose_half_an_eightbyte(type));
         });
}

bool gcc_strays_on_win64(const Signature& signature) {
  const auto is_laid_out_otherwise = [](const Site& site) {
    if (site.field.bits) return site.owner.is_union || (site.owner.packed && site.field.bits == 0U);
    return site.owner.packed && site.type.structure != nullptr && site.owner.natural_alignment > 1;
  };
  return any_value(signature,
                   [&](const AbiType& type) { return has(type, is_laid_out_otherwise); });
}

bool gcc_strays_on_aapcs64(const Signature& signature) {
  const auto is_packed_wide_bits = [](const Site& site) {
    return site.owner.packed && site.field.bits && site.type.size() == 16;
  };
  return any_value(signature, [&](const AbiType& type) {
    return (has(type, is_zero_width_in_union) && !has(type, is_integer_data)) ||
           (type.size() <= 16 && has(type, is_packed_wide_bits));
  });
}

bool clang_strays_on_apple(const Signature& signature) {
  const std::span all(signature.parameters);
  const auto variadic = all.subspan(signature.variadic_from.value_or(all.size()));
  return std::ranges::any_of(variadic, [](const AbiType& type) {
    return type.structure != nullptr && type.alignment() > 8 && !has(type, is_integer_data);
  });
}

}  // namespace isthmus::signatures
