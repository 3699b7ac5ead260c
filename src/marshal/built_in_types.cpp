// The types that a script can name with no library.
#include <algorithm>
#include <vector>

#include "marshal/object.hpp"
#include "model/target.hpp"

namespace isthmus {
namespace {

std::vector<Type> make_built_in_types() {
  const Target host = Target::host();
  std::vector<Type> types{
      {.kind = TypeKind::pointer, .nullable = true, .name = "Ptr"},
      {.kind = TypeKind::string, .nullable = true, .name = "string"},
      {.kind = TypeKind::string, .unit_size = 2, .nullable = true, .name = "string16"},
      {.kind = TypeKind::string, .unit_size = sizeof(wchar_t), .nullable = true, .name = "wstring"},
  };
  for (const std::string_view name : Target::scalar_names()) {
    types.push_back({.kind = TypeKind::scalar,
                     .scalar = host.scalar_named(name).value_or(Scalar::u8),
                     .is_big = Target::names_big_integer(name),
                     .name = std::string(name)});
  }
  return types;
}

}  // namespace

const Type* built_in_type(std::string_view name) {
  // Never destroyed, since objects of these types may outlive the statics.
  static const auto* const types = new std::vector<Type>(make_built_in_types());
  const auto found = std::ranges::find(*types, name, &Type::name);
  return found == types->end() ? nullptr : &*found;
}

const Type& byte_type() {
  static const Type* const type = built_in_type("u8");
  return *type;
}

const Type& unit_type(const Type& string) {
  return string.unit_size == 1 ? byte_type()
                               : *built_in_type(string.unit_size == 2 ? "u16" : "u32");
}

}  // namespace isthmus
