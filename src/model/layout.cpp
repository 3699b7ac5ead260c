#include "model/layout.hpp"

#include <algorithm>
#include <unordered_map>

namespace isthmus {
namespace {

/// Hands out a struct's bits in order. In a union every field starts again from zero.
class Cursor {
 public:
  explicit Cursor(Struct& structure) : structure_(structure) { structure.natural_alignment = 1; }

  [[nodiscard]] std::uint64_t next_bit() const { return structure_.is_union ? 0 : end_; }

  /// Puts `field` at the next multiple of `boundary` bits, and reserves `bits` there.
  void take(Field& field, std::uint64_t boundary, std::uint64_t bits) {
    const std::uint64_t start = align_up(next_bit(), boundary);
    put(field, start);
    end_ = std::max(end_, start + bits);
  }

  static void put(Field& field, std::uint64_t bit) {
    field.offset = bit / 8;
    field.bit_offset = static_cast<std::uint8_t>(bit % 8);
  }

  void require(std::uint32_t alignment) {
    structure_.natural_alignment = std::max(structure_.natural_alignment, alignment);
  }

  void finish() {
    structure_.alignment = std::max(structure_.natural_alignment, structure_.requested_alignment);
    structure_.size = align_up(align_up(end_, 8) / 8, structure_.alignment);
  }

 private:
  Struct& structure_;
  std::uint64_t end_ = 0;
};

constexpr std::uint64_t in_bits(std::uint64_t bytes) { return bytes * 8; }

/// "Bit-fields" in the System V psABI and AAPCS64: a bit-field never crosses a unit of its own
/// type, unless the struct is packed. Only in AAPCS64 does an unnamed one add to the struct's
/// alignment.
void lay_out_unix(Struct& structure, bool unnamed_bits_align) {
  Cursor cursor(structure);
  for (Field& field : structure.fields) {
    // Packing does not apply to a zero-width bit-field.
    const bool packed = structure.packed && field.bits != 0U;
    const std::uint32_t alignment = packed ? 1 : field.type.alignment();
    const std::uint64_t unit = in_bits(field.type.size());
    if (field.bits) {
      const bool crosses = !packed && (cursor.next_bit() % unit) + *field.bits > unit;
      cursor.take(field, crosses || *field.bits == 0 ? unit : 1, *field.bits);
    } else {
      cursor.take(field, in_bits(alignment), unit);
    }
    if (!field.bits || !field.is_hidden() || unnamed_bits_align) cursor.require(alignment);
  }
  cursor.finish();
}

/// Microsoft's rules: neighbouring bit-fields share a whole unit while their types have one size,
/// and packing never undoes an `align(n)`.
class MicrosoftLayout {
 public:
  explicit MicrosoftLayout(Struct& structure) : structure_(structure), cursor_(structure) {}

  void run() {
    for (Field& field : structure_.fields) {
      const std::uint32_t alignment =
          structure_.packed ? demanded_alignment(field.type) : field.type.alignment();
      if (field.bits) {
        place_bits(field, *field.bits, alignment);
      } else {
        cursor_.take(field, in_bits(alignment), in_bits(field.type.size()));
        cursor_.require(alignment);
        open_unit_ = 0;
      }
    }
    cursor_.finish();
  }

 private:
  void place_bits(Field& field, std::uint32_t bits, std::uint32_t alignment) {
    const std::uint64_t unit = in_bits(field.type.size());
    if (bits == 0 && open_unit_ == 0) {
      Cursor::put(field, cursor_.next_bit());
    } else if (structure_.is_union) {
      cursor_.take(field, 1, unit);
    } else if (bits != 0 && unit == open_unit_ && bits <= free_bits_) {
      Cursor::put(field, cursor_.next_bit() - free_bits_);
      free_bits_ -= bits;
    } else {
      cursor_.take(field, in_bits(alignment), bits == 0 ? 0 : unit);
      cursor_.require(alignment);
      free_bits_ = unit - bits;
    }
    open_unit_ = bits == 0 ? 0 : unit;
  }

  /// The alignment that an `align(n)` anywhere inside `type` asks for.
  std::uint32_t demanded_alignment(const Type& type) {
    if (type.kind == TypeKind::array) return demanded_alignment(*type.element);
    if (type.kind != TypeKind::structure) return 1;
    const Struct& inner = *type.structure;
    if (inner.requested_alignment != 0 || inner.packed) return inner.alignment;
    if (const auto known = demands_.find(&inner); known != demands_.end()) return known->second;
    std::uint32_t demand = 1;
    for (const Field& field : inner.fields) {
      demand = std::max(demand, demanded_alignment(field.type));
    }
    return demands_[&inner] = demand;
  }

  Struct& structure_;
  Cursor cursor_;
  std::uint64_t open_unit_ = 0;  ///< Its bits, if the last field was a bit-field of some width.
  std::uint64_t free_bits_ = 0;
  /// Unions of unions reach one struct by exponentially many paths.
  std::unordered_map<const Struct*, std::uint32_t> demands_;
};

}  // namespace

void lay_out(const Target& target, Struct& structure) {
  if (target.system == System::windows) {
    MicrosoftLayout(structure).run();
  } else {
    lay_out_unix(structure, target.convention() == Convention::aapcs64);
  }
}

}  // namespace isthmus
