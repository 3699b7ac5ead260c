// Choosing among the definitions of a symbol, as a C program's linker would.
#pragma once

#include <span>
#include <string_view>

#include "link/linker.hpp"

namespace isthmus {

/// The C library that this process runs on.
[[nodiscard]] const Linker::Opened& c_library();

/// The address of `name` or `name@VERSION`, or null. The libraries come in order, and ahead of
/// whatever they depend on.
[[nodiscard]] void* find_symbol(std::span<const Linker::Opened> libraries, std::string_view symbol);

/// Null unless the library itself defines it, whatever its dependencies do.
[[nodiscard]] void* find_own_symbol(const Linker::Opened& library, const std::string& symbol);

/// Whether a variable's memory is mapped for writing. C's `const` ones are not.
[[nodiscard]] bool is_writable(const void* address);

}  // namespace isthmus
