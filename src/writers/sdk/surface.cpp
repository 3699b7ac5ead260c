#include "writers/sdk/surface.hpp"

#include "model/handle_methods.hpp"
#include "model/spelling.hpp"
#include "model/used.hpp"
#include "writers/sdk/source_text.hpp"

namespace isthmus::sdk {
namespace {

std::span<const Member> members_of(const Struct* structure) {
  return structure != nullptr ? structure->members : std::span<const Member>();
}

/// An earlier file's method keeps its name.
void attach_methods(const Sdk& sdk, std::vector<Class>& classes, std::deque<Method>& renamed) {
  std::unordered_map<const Declaration*, Class*> by_declaration;
  for (Class& each : classes) by_declaration[each.declaration] = &each;
  std::set<std::pair<const Handle*, std::string_view>> attached;
  for (const Manifest* manifest : with_used(*sdk.manifests.front())) {
    for (const HandleMethod& each : handle_methods_of(*manifest)) {
      if (sdk.omitted.contains(each.declared)) continue;
      const Method& method = each.as_member(renamed);
      if (attached.emplace(each.handle, method.member_name()).second)
        by_declaration.at(each.handle)->methods.push_back(&method);
    }
  }
}

}  // namespace

Surface::Surface(const Sdk& sdk) : manifest(*sdk.manifests.front()), hiding_names{"types"} {
  for (const Manifest* each : with_used(manifest)) {
    for (const Struct& structure : each->structs)
      classes.push_back({&structure, &structure.type, structure.members});
    for (const Handle& handle : each->handles)
      classes.push_back({&handle, &handle.type, members_of(handle.underlying.structure)});
  }
  attach_methods(sdk, classes, renamed_methods);
  for (const Method& method : manifest.methods) {
    if (sdk.omitted.contains(&method)) continue;
    (method.is_unsafe ? unsafe_functions : functions).push_back(&method);
    hiding_names.insert(method.is_unsafe ? "unsafe" : std::string_view(method.public_name));
  }
}

const Declaration* class_of(const Type& type) {
  if (type.kind == TypeKind::structure) return type.structure;
  return type.kind == TypeKind::handle ? type.handle : nullptr;
}

std::span<Constant* const> enum_members(const Type& type) {
  return type.enumeration != nullptr ? type.enumeration->members : std::span<Constant* const>();
}

bool is_assignable(const Variable& variable) { return variable.type.kind != TypeKind::handle; }

std::string documentation_of(const Method& method) {
  return paragraphs(method.doc, text("`{}`", spell(method)));
}

}  // namespace isthmus::sdk
