// The libraries that a manifest asks for.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/target.hpp"

namespace isthmus {

/// The value of one `@link` or `@linkdir`.
struct LinkDirective {
  std::string value;
  std::optional<System> system;  ///< It applies on this system only.
};

struct Links {
  std::vector<LinkDirective> libraries;
  std::vector<LinkDirective> directories;
  std::string base;  ///< The absolute folder that relative paths start from.
};

}  // namespace isthmus
