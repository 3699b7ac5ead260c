// Random signatures, the same for one seed on every machine.
#pragma once

#include <cstdint>

#include "abi/sketch.hpp"

namespace isthmus::signatures {

/// Most of them use up nearly all the registers of a kind, and then pass something awkward.
[[nodiscard]] sketch::Function draw_function(const Target& target, std::uint64_t seed);

}  // namespace isthmus::signatures
