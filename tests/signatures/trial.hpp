// Compiling some signatures, and checking each on every backend.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>

#include "abi/sketch.hpp"
#include "signatures/compilers.hpp"

namespace isthmus::signatures {

struct Fault {
  std::size_t index;  ///< Of the signature.
  std::string what;
};

struct Outcome {
  std::optional<Fault> fault;  ///< The first. A crash is one too.
  std::size_t refusals = 0;    ///< Of calls and callbacks, as a capability table says.
};

/// Its files start with `stem`.
[[nodiscard]] Result<Outcome> try_functions(const Compiler& compiler,
                                            std::span<const sketch::Function> functions,
                                            const std::string& stem);

}  // namespace isthmus::signatures
