// Checking UTF-8, and converting it to and from C's wider strings.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace isthmus {

/// The offset of the first byte that is not UTF-8, if there is one.
[[nodiscard]] std::optional<std::size_t> find_invalid_utf8(std::string_view bytes);

/// The length of terminated text, unless it is long or not ASCII: one pass for the usual case.
[[nodiscard]] inline std::optional<std::size_t> short_ascii_length(const char* text) {
  constexpr std::size_t longest = 32;
  std::size_t length = 0;
  while (length < longest && static_cast<signed char>(text[length]) > 0) ++length;
  return text[length] == '\0' ? std::optional(length) : std::nullopt;
}

/// Writes valid `utf8` as units of 2 or 4 bytes, and gives their count: at most `utf8.size()`.
std::size_t widen(std::string_view utf8, std::size_t unit_size, void* units);

/// Nothing, if the `count` units of 2 or 4 bytes are not valid UTF-16 or UTF-32.
[[nodiscard]] std::optional<std::string> narrow(const void* units, std::size_t count,
                                                std::size_t unit_size);

}  // namespace isthmus
