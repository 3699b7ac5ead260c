// The TypeScript files that a package's entry points lead to.
#pragma once

#include <deque>
#include <filesystem>

#include "readers/perry/script.hpp"
#include "support/json_tape.hpp"

namespace isthmus::perry {

/// Reads the entry points, and the files in `folder` that they import. One that is missing is a
/// warning: a package may leave its declarations to the programs that use it.
[[nodiscard]] Result<> read_scripts(const JsonNode& package, const std::filesystem::path& folder,
                                    Diagnostics& diagnostics, std::deque<Script>& scripts);

}  // namespace isthmus::perry
