// Running a tool, with no shell.
#pragma once

#include <string>
#include <vector>

#include "support/result.hpp"

namespace isthmus {

struct Finished {
  bool has_succeeded = false;
  std::string output;  ///< The start of what it wrote to both streams, with no blank at the end.
};

/// Finds `words[0]` on `PATH`, and runs it to its end with no input, in the C locale. Fails with
/// `kind`, and the cause alone, if it cannot be started.
[[nodiscard]] Result<Finished> run_program(std::vector<std::string> words, ErrorKind kind,
                                           std::size_t most_output = 65536);

}  // namespace isthmus
