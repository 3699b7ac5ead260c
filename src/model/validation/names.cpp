#include "model/validation/names.hpp"

#include <algorithm>
#include <array>
#include <cctype>

namespace isthmus::validation {

std::string public_name_of(std::string_view name, const std::vector<std::string>& prefixes) {
  std::size_t dropped = 0;
  for (const std::string& prefix : prefixes) {
    if (name.size() > prefix.size() && name.starts_with(prefix) &&
        std::isdigit(static_cast<unsigned char>(name[prefix.size()])) == 0) {
      dropped = std::max(dropped, prefix.size());
    }
  }
  return std::string(name.substr(dropped));
}

namespace {

enum class Role : std::uint8_t { type, function, value };

class PublicNames {
 public:
  PublicNames(const Manifest& manifest, Diagnostics& diagnostics)
      : manifest_(manifest),
        diagnostics_(diagnostics),
        has_unsafe_(std::ranges::any_of(manifest.methods, &Method::is_unsafe)) {
    claims_.reserve(manifest.methods.size() + manifest.constants.size());
  }

  void claim(Declaration& declaration, Role role) {
    declaration.public_name = public_name_of(declaration.name, manifest_.prefixes);
    declaration.manifest = &manifest_;
    const std::string& name = declaration.public_name;
    if (is_hosts_own(name) ||
        (role != Role::type && (name == "types" || (name == "unsafe" && has_unsafe_)))) {
      diagnostics_.error(declaration.span, text("the library keeps the name `{}` for itself", name),
                         "rename it; `symbol(\"…\")` names the C symbol");
    }
    Claims& claims = claims_[name];
    for (const Role other : {Role::type, Role::function, Role::value}) {
      // As in C, a type and a function may share a name.
      const bool may_share = role != other && role != Role::value && other != Role::value;
      const Declaration* rival = claims[static_cast<std::size_t>(other)];
      if (rival != nullptr && !may_share) return report_clash(*rival, declaration);
    }
    claims[static_cast<std::size_t>(role)] = &declaration;
  }

 private:
  using Claims = std::array<const Declaration*, 3>;

  void report_clash(const Declaration& one, const Declaration& other) {
    const Span later = one.span.begin > other.span.begin ? one.span : other.span;
    diagnostics_.error(later,
                       one.name == other.name
                           ? text("`{}` is declared twice", one.name)
                           : text("`{}` and `{}` have the same public name, `{}`", one.name,
                                  other.name, one.public_name),
                       "rename one of them; a function can keep its C name in `symbol(\"…\")`");
  }

  const Manifest& manifest_;
  Diagnostics& diagnostics_;
  bool has_unsafe_;
  std::pmr::monotonic_buffer_resource arena_;
  Names::Table<Claims> claims_{&arena_};
};

template <typename Visit>
void for_each_type(Manifest& manifest, const Visit& visit) {
  std::ranges::for_each(manifest.aliases, visit);
  std::ranges::for_each(manifest.enums, visit);
  std::ranges::for_each(manifest.structs, visit);
  std::ranges::for_each(manifest.handles, visit);
  std::ranges::for_each(manifest.statuses, visit);
}

bool is_built_in(const Manifest& manifest, std::string_view name) {
  return manifest.target.scalar_named(name) ||
         std::ranges::find(built_in_type_names(), name) != built_in_type_names().end();
}

}  // namespace

std::span<const std::string_view> built_in_type_names() {
  static constexpr std::array<std::string_view, 5> names{"Unit", "Ptr", "string", "string16",
                                                         "wstring"};
  return names;
}

bool resolve_built_in(const Target& target, Type& type) {
  if (const auto scalar = target.scalar_named(type.name)) {
    type.kind = TypeKind::scalar;
    type.scalar = *scalar;
    type.is_big = Target::names_big_integer(type.name);
  } else if (type.name == "Unit") {
    type.kind = TypeKind::unit;
  } else if (type.name == "Ptr") {
    type.kind = TypeKind::pointer;
    type.nullable = true;
  } else if (type.name == "string" || type.name == "string16" || type.name == "wstring") {
    type.kind = TypeKind::string;
    if (type.name == "string16") type.unit_size = 2;
    if (type.name == "wstring") type.unit_size = static_cast<std::uint8_t>(target.wchar_size());
  } else {
    return false;
  }
  return true;
}

void give_public_names(Manifest& manifest, Diagnostics& diagnostics) {
  PublicNames public_names(manifest, diagnostics);
  for_each_type(manifest, [&](Declaration& type) {
    if (is_built_in(manifest, type.name))
      diagnostics.error(type.span, text("`{}` is a built-in type", type.name),
                        "choose another name");
    public_names.claim(type, Role::type);
  });
  for (Constant& constant : manifest.constants) public_names.claim(constant, Role::value);
  for (Variable& variable : manifest.variables) public_names.claim(variable, Role::value);
  for (Method& method : manifest.methods) public_names.claim(method, Role::function);
}

Names::Names(Manifest& manifest) {
  types.reserve(manifest.aliases.size() + manifest.structs.size());
  for_each_type(manifest, [&](auto& declaration) {
    types.emplace(declaration.name, &declaration);
    manifest.types.push_back({&declaration, &declaration.type});
  });
  const auto add_all = [](const auto& declarations, auto& table) {
    table.reserve(declarations.size());
    for (const auto& each : declarations) table.emplace(each.name, &each);
  };
  add_all(manifest.constants, constants);
  add_all(manifest.variables, variables);
  add_all(manifest.methods, methods);
  // The file's own names come first, so that a used file can grow without breaking it.
  for (const SharedManifest& used : manifest.uses) {
    for (const NamedType& named : used->types) types.emplace(named.declaration->name, named.type);
    for (const Constant& constant : used->constants) constants.emplace(constant.name, &constant);
  }
}

}  // namespace isthmus::validation
