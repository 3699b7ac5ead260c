// The `// @name: value` comments that say what to link and how to name things.
#pragma once

#include <string_view>

#include "model/manifest.hpp"
#include "support/diagnostics.hpp"

namespace isthmus::ffi {

/// `directive` runs from just after the `@` to the end of the line.
void apply_directive(std::string_view source, Span directive, Manifest& draft,
                     Diagnostics& diagnostics);

}  // namespace isthmus::ffi
