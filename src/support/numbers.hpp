// Integers as people write them, in declarations and on the command line alike.
#pragma once

#include <string_view>
#include <system_error>

#include "support/integer.hpp"

namespace isthmus {

/// Decimal, `0x`, `0o`, `0b`, or octal after a leading zero as in C; with any `_`, and C's
/// suffixes.
[[nodiscard]] std::errc parse_magnitude(std::string_view spelled, Uint128& magnitude);

}  // namespace isthmus
