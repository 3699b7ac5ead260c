// Cutting a failing signature down.
#pragma once

#include <vector>

#include "abi/sketch.hpp"

namespace isthmus::signatures {

/// Each is valid C, and one step simpler than `function`.
[[nodiscard]] std::vector<sketch::Function> simpler_functions(const sketch::Function& function);

}  // namespace isthmus::signatures
