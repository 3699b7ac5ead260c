// The part of `isthmus build` that compiles the script and its modules.
#pragma once

#include <string>
#include <vector>

#include "builder/job.hpp"

namespace isthmus::cli {

/// Fills in the job's script, and its modules from these files. Writes its own messages, and gives
/// the exit status.
[[nodiscard]] int compile_scripts(builder::Job& job, const std::vector<std::string>& modules);

}  // namespace isthmus::cli
