// The C-level table: the JIT beside a direct call and libffi.
#pragma once

#include <span>

namespace isthmus::bench {

/// `libffis` has a title and then a path for each. A wrong result throws.
[[gnu::visibility("default")]] void print_table(std::span<char* const> libffis);

}  // namespace isthmus::bench
