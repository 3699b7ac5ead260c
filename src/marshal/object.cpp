#include "marshal/object.hpp"

#include <algorithm>
#include <unordered_set>
#include <vector>

#include "marshal/handle.hpp"
#include "marshal/memory.hpp"
#include "model/expression.hpp"

namespace isthmus {
namespace {

bool are_equal_values(const Type& type, const std::byte* one, const std::byte* other);

bool are_equal_runs(const Type& element, std::size_t count, const std::byte* one,
                    const std::byte* other) {
  const std::size_t size = element.size();
  for (std::size_t at = 0; at < count * size; at += size) {
    if (!are_equal_values(element, one + at, other + at)) return false;
  }
  return true;
}

bool are_equal_members(const Member& member, const std::byte* one, const std::byte* other) {
  const Field& field = *member.field;
  one += member.offset;
  other += member.offset;
  if (field.bits) return read_bits(field, one) == read_bits(field, other);
  // Nothing says which member of a union is live, so none is read as its type.
  if (member.in_union) return std::memcmp(one, other, field.type.size()) == 0;
  return are_equal_values(field.type, one, other);
}

bool are_equal_values(const Type& type, const std::byte* one, const std::byte* other) {
  if (type.kind == TypeKind::structure) {
    return std::ranges::all_of(type.structure->members, [&](const Member& member) {
      return are_equal_members(member, one, other);
    });
  }
  if (type.kind == TypeKind::array) {
    return are_equal_runs(*type.element, type.fixed_length.value_or(0), one, other);
  }
  if (is_real(type.scalar)) return read_real(type.scalar, one) == read_real(type.scalar, other);
  if (std::memcmp(one, other, type.size()) == 0) return true;
  if (!type.is_c_string()) return false;
  const std::byte* left = read_pointer(one);
  const std::byte* right = read_pointer(other);
  if (left == nullptr || right == nullptr) return false;
  const std::size_t length = count_until_zero(left, type.unit_size);
  return length == count_until_zero(right, type.unit_size) &&
         std::memcmp(left, right, length * type.unit_size) == 0;
}

}  // namespace

const Field* PointerSlot::sibling(const Expression* bound) const {
  const bool is_field = bound != nullptr && bound->kind == ExpressionKind::sibling;
  return is_field ? &holder->fields[bound->index] : nullptr;
}

Int128 PointerSlot::read_sibling(const Field& sibling) const {
  return static_cast<Int128>(
      read_integer(sibling.type.scalar, holder_memory + sibling.offset).bits);
}

Int128 PointerSlot::length() const {
  if (type.fixed_length) return *type.fixed_length;
  if (const Field* count = sibling(type.length)) return read_sibling(*count);
  return count_until_zero(read_pointer(memory), stride_of(type));
}

bool is_same_type(const Type& one, const Type& other) {
  if (one.kind != other.kind || one.scalar != other.scalar || one.structure != other.structure ||
      one.handle != other.handle || one.unit_size != other.unit_size ||
      one.fixed_length != other.fixed_length || one.nul_terminated != other.nul_terminated ||
      (one.access == Access::mut) != (other.access == Access::mut)) {
    return false;
  }
  if (one.function != other.function) return is_same_function(*one.function, *other.function);
  return one.element == nullptr || is_same_type(*one.element, *other.element);
}

bool is_same_function(const Method& one, const Method& other) {
  const auto is_same = [](const Parameter& left, const Parameter& right) {
    return left.direction == right.direction && left.ownership == right.ownership &&
           is_same_type(left.type, right.type);
  };
  return one.variadic_from == other.variadic_from && is_same(one.result, other.result) &&
         std::ranges::equal(one.parameters, other.parameters, is_same);
}

bool are_equal(const Object& one, const Object& other) {
  if (&one == &other && !one.is_usable()) return true;
  return one.is_usable() && other.is_usable() && one.is_buffer == other.is_buffer &&
         one.count == other.count && is_same_type(*one.type, *other.type) &&
         are_equal_runs(*one.type, one.count, one.data, other.data);
}

bool may_reach_handle(const Type& type) {
  std::vector<const Type*> pending{&type};
  std::unordered_set<const Struct*> seen;
  while (!pending.empty()) {
    const Type& next = *pending.back();
    pending.pop_back();
    if (next.kind == TypeKind::handle) return true;
    if (next.element != nullptr) pending.push_back(next.element);
    if (next.structure == nullptr || !seen.insert(next.structure).second) continue;
    for (const Field& field : next.structure->fields) pending.push_back(&field.type);
  }
  return false;
}

bool has_const_field(const Type& type) {
  if (type.kind == TypeKind::array) return has_const_field(*type.element);
  return type.kind == TypeKind::structure &&
         std::ranges::any_of(type.structure->fields, [](const Field& field) {
           return field.is_const || has_const_field(field.type);
         });
}

bool is_storable(const Type& type) {
  const bool is_unmeasured =
      type.kind == TypeKind::buffer && type.length == nullptr && !type.nul_terminated;
  return type.size() > 0 && !is_unmeasured;
}

}  // namespace isthmus
