// What each name in a manifest stands for, and the names that scripts see.
#pragma once

#include <memory_resource>
#include <string>
#include <string_view>
#include <unordered_map>
#include <variant>

#include "model/manifest.hpp"
#include "support/diagnostics.hpp"

namespace isthmus::validation {

/// A `const Type*` is finished: it belongs to a manifest that this one uses.
using TypeDeclaration = std::variant<Alias*, Enum*, Struct*, Handle*, Status*, const Type*>;

struct Names {
  template <typename Meaning>
  using Table = std::pmr::unordered_map<std::string_view, Meaning>;

  explicit Names(Manifest& manifest);

  std::pmr::monotonic_buffer_resource arena;  ///< Freeing each entry took as long as parsing it.
  Table<TypeDeclaration> types{&arena};
  Table<const Constant*> constants{&arena};
  Table<const Variable*> variables{&arena};
  Table<const Method*> methods{&arena};
};

/// Gives each declaration its public name, and reports the clashes.
void give_public_names(Manifest& manifest, Diagnostics& diagnostics);

/// Such as `__doc__`.
[[nodiscard]] inline bool is_hosts_own(std::string_view name) {
  return name.size() > 4 && name.starts_with("__") && name.ends_with("__");
}

/// The longest prefix goes, provided that a name is left.
[[nodiscard]] std::string public_name_of(std::string_view name,
                                         const std::vector<std::string>& prefixes);

/// The types that need no declaration, other than the scalars.
[[nodiscard]] std::span<const std::string_view> built_in_type_names();

/// Gives `type` the meaning of its name, if that is a scalar's or one of those.
bool resolve_built_in(const Target& target, Type& type);

}  // namespace isthmus::validation
