#include "model/type.hpp"

#include <algorithm>

namespace isthmus {

bool Member::overlaps(const Member& other) const {
  const auto first_bit = [](const Member& each) {
    return (each.offset * 8) + each.field->bit_offset;
  };
  const auto ends_before = [&](const Member& one, const Member& next) {
    const Field& own = *one.field;
    return first_bit(one) + (own.bits ? *own.bits : own.type.size() * 8) <= first_bit(next);
  };
  return !ends_before(*this, other) && !ends_before(other, *this);
}

const Member* Struct::member(std::string_view member_name) const {
  if (!positions.empty()) {
    const auto position = positions.find(member_name);
    return position == positions.end() ? nullptr : &members[position->second];
  }
  const auto found = std::ranges::find_if(
      members, [&](const Member& each) { return each.field->name == member_name; });
  return found == members.end() ? nullptr : &*found;
}

}  // namespace isthmus
