// What a loaded library shows to a script, which is what its types have to describe.
#pragma once

#include <deque>
#include <span>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "writers/sdk/sdk.hpp"

namespace isthmus::sdk {

/// A struct or a handle: a type whose values are objects.
struct Class {
  const Declaration* declaration;
  const Type* type;
  std::span<const Member> members;
  std::vector<const Method*> methods;

  [[nodiscard]] bool is_handle() const { return type->kind == TypeKind::handle; }
};

struct Surface {
  explicit Surface(const Sdk& sdk);

  /// Whether the type is an attribute of the library too, and not only of `types`.
  [[nodiscard]] bool shows(const Declaration& type) const {
    return type.manifest == &manifest && !hiding_names.contains(type.public_name);
  }

  const Manifest& manifest;
  std::vector<Class> classes;  ///< Also those of the files that it uses.
  std::vector<const Method*> functions;
  std::vector<const Method*> unsafe_functions;
  std::unordered_set<std::string_view> hiding_names;
  std::deque<Method> renamed_methods;  ///< Which `classes` point to.
};

/// The struct or handle that it is, or null.
[[nodiscard]] const Declaration* class_of(const Type& type);
[[nodiscard]] std::span<Constant* const> enum_members(const Type& type);
[[nodiscard]] bool is_assignable(const Variable& variable);
/// Its comment, and then its declaration, which has the ranges and the ownership.
[[nodiscard]] std::string documentation_of(const Method& method);

}  // namespace isthmus::sdk
