// A placement in words.
#pragma once

#include <string>
#include <vector>

#include "abi/placement.hpp"

namespace isthmus {

/// Such as "rdi", "xmm0, rsi", "stack+16", "address of a copy in x2" or "xmm1 and rdx, as f64".
struct PlacementText {
  std::vector<std::string> arguments;
  std::string result;  ///< "none" if there is none.
};

[[nodiscard]] PlacementText describe(const Placement& placement);

}  // namespace isthmus
