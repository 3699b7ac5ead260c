// Private pages that are first writable and then, for good, executable.
#pragma once

#include <cstddef>
#include <span>

#include "support/result.hpp"

namespace isthmus {

[[nodiscard]] std::size_t page_size();

/// Zeroed and writable.
[[nodiscard]] Result<std::span<std::byte>> map_pages(std::size_t size);

/// Trades writing for executing. If the system forbids that, the pages stay as they were, and the
/// error is an UnsupportedError.
[[nodiscard]] Result<> seal_pages(std::span<std::byte> pages);

}  // namespace isthmus
