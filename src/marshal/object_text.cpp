// Structs and buffers as text, for messages and for printing.
#include <vector>

#include "marshal/memory.hpp"
#include "marshal/object.hpp"
#include "model/spelling.hpp"

namespace isthmus {
namespace {

class Printer {
 public:
  explicit Printer(const Notation& notation) : notation_(notation) {}

  std::string run(const Type& element, std::size_t count, const std::byte* memory, bool in_union) {
    std::vector<std::string> parts;
    for (std::size_t index = 0; index < count; ++index) {
      const bool is_cut = index == most_elements || budget_ == 0;
      parts.push_back(is_cut ? "..." : value(element, memory + (index * element.size()), in_union));
      if (is_cut) break;
    }
    return text("[{}]", join(parts, ", "));
  }

  std::string value(const Type& type, const std::byte* memory, bool in_union) {
    budget_ -= budget_ > 0 ? 1 : 0;
    if (type.kind == TypeKind::structure) return members(*type.structure, memory, in_union);
    if (type.kind == TypeKind::scalar) return scalar(type.scalar, memory);
    if (type.kind == TypeKind::array) {
      const std::size_t count = type.fixed_length.value_or(0);
      return type.is_character_array() ? quoted(memory, count)
                                       : run(*type.element, count, memory, in_union);
    }
    if (type.scalar != Scalar::pointer) return scalar(type.scalar, memory);
    const std::byte* pointer = read_pointer(memory);
    if (pointer == nullptr) return std::string(notation_.null);
    if (!in_union && type.is_c_string() && type.unit_size == 1) {
      return quoted(pointer, most_characters + 1);
    }
    return text("<{} at {}>", type.kind == TypeKind::function ? "fn" : spell(type),
                static_cast<const void*>(pointer));
  }

 private:
  static constexpr std::size_t most_elements = 16;
  static constexpr std::size_t most_characters = 80;

  static std::string quoted(const std::byte* characters, std::size_t most) {
    const std::string_view whole(reinterpret_cast<const char*>(characters),
                                 count_until_zero(characters, 1, most));
    return string_literal(whole.substr(0, most_characters)) +
           (whole.size() > most_characters ? "..." : "");
  }

  [[nodiscard]] std::string scalar(Scalar kind, const std::byte* memory) const {
    if (!is_real(kind)) return integer(kind, read_integer(kind, memory));
    return show_real(kind, static_cast<double>(read_real(kind, memory)));
  }

  [[nodiscard]] std::string integer(Scalar kind, const Integer& number) const {
    if (kind != Scalar::boolean) return number.to_string();
    return std::string(number.bits != 0 ? notation_.truth : notation_.falsehood);
  }

  std::string members(const Struct& structure, const std::byte* memory, bool in_union) {
    if (budget_ == 0) return structure.public_name + "(...)";
    std::vector<std::string> parts;
    for (const Member& member : structure.members) {
      const Field& field = *member.field;
      const std::byte* at = memory + member.offset;
      parts.push_back(field.name + "=" +
                      (field.bits ? integer(field.type.scalar, read_bits(field, at))
                                  : value(field.type, at, in_union || member.in_union)));
    }
    return text("{}({})", structure.public_name, join(parts, ", "));
  }

  const Notation& notation_;
  std::size_t budget_ = 1000;  ///< Values left to show.
};

}  // namespace

std::string describe(const Object& object) {
  return text("a {}`{}`", object.is_buffer ? "buffer of " : "", spell(*object.type));
}

std::string show(const Object& object, const Notation& notation) {
  if (!object.is_usable()) return text("<{}, no longer valid>", describe(object));
  Printer printer(notation);
  if (!object.is_buffer) return printer.value(*object.type, object.data, object.in_union);
  return text("buffer({}, {})", spell(*object.type),
              printer.run(*object.type, object.count, object.data, object.in_union));
}

}  // namespace isthmus
