#include "model/type.hpp"

#include <algorithm>

namespace isthmus {

std::uint32_t Type::alignment() const {
  switch (kind) {
    case TypeKind::unit: return 1;
    case TypeKind::structure: return structure->alignment;
    case TypeKind::array: return element->alignment();
    default: return size_of(scalar);
  }
}

bool Type::is_plain() const {
  switch (kind) {
    case TypeKind::structure: return structure->plain;
    case TypeKind::array: return element->is_plain();
    default: return kind == TypeKind::scalar;
  }
}

bool Type::pins() const {
  switch (kind) {
    case TypeKind::structure: return structure->pins;
    case TypeKind::array: return element->pins();
    default: return kind != TypeKind::scalar && kind != TypeKind::pointer;
  }
}

const Member* Struct::member(std::string_view member_name) const {
  const auto found = std::ranges::find_if(
      members, [&](const Member& each) { return each.field->name == member_name; });
  return found == members.end() ? nullptr : &*found;
}

}  // namespace isthmus
