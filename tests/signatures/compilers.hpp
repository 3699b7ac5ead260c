// The compilers that stand for each convention, and where each is known to stray from it.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/signature.hpp"
#include "model/target.hpp"

namespace isthmus::signatures {

struct Compiler {
  std::string_view name;
  Target target;
  std::vector<std::string> command;
  /// Whether it is no witness for this signature. docs/abi.md lists each reason.
  bool (*strays)(const Signature& signature) = [](const Signature&) { return false; };
};

/// Those whose code this CPU runs.
[[nodiscard]] std::vector<Compiler> compilers();

/// Builds `stem.so` from `source`. The compiler reports its own errors.
[[nodiscard]] bool compile(const Compiler& compiler, std::string_view source,
                           const std::string& stem);

}  // namespace isthmus::signatures
