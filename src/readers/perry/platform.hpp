// Which static library a package has for a target, and what that needs.
#pragma once

#include "model/link.hpp"
#include "readers/perry/fields.hpp"

namespace isthmus::perry {

/// Fills in `links`, whose base is the package's folder. `library` is `perry.nativeLibrary`.
void read_platform(const JsonNode& library, const Target& target, Fields& fields, Links& links);

}  // namespace isthmus::perry
