// The 128-bit integers, which hold every C integer exactly.
#pragma once

#include <cstdint>

namespace isthmus {

using Int128 = __int128;
using Uint128 = unsigned __int128;

/// `alignment` is a power of two.
constexpr std::uint64_t align_up(std::uint64_t value, std::uint64_t alignment) {
  return (value + alignment - 1) & ~(alignment - 1);
}

}  // namespace isthmus
