// Building the text of messages.
#pragma once

#include <fmt/core.h>

#include <cstddef>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace isthmus {

[[nodiscard]] std::string format_erased(fmt::string_view pattern, fmt::format_args arguments);

/// fmt::format, compiled once.
template <typename... Arguments>
[[nodiscard]] std::string text(fmt::format_string<const Arguments&...> pattern,
                               const Arguments&... arguments) {
  return format_erased(pattern, fmt::make_format_args(arguments...));
}

[[nodiscard]] std::string join(std::span<const std::string> parts, std::string_view separator);

/// The parts, end to end. Scripts also raise in loops, and this is thrice as quick as formatting.
[[nodiscard]] std::string concat(std::initializer_list<std::string_view> parts);

/// Empty parts too, so there is always at least one.
[[nodiscard]] std::vector<std::string> split(std::string_view whole, char separator);

/// "1 argument", "2 arguments".
[[nodiscard]] std::string counted(std::size_t count, std::string_view noun);

/// `bytes` as a double-quoted literal, with escapes.
[[nodiscard]] std::string string_literal(std::string_view bytes);

/// `word` as a POSIX shell would need it typed, for a command that a message suggests.
[[nodiscard]] std::string shell_word(std::string_view word);

/// Of an identifier in C, where GCC also allows `$`.
constexpr bool is_name_character(char each) {
  return (each >= 'a' && each <= 'z') || (each >= 'A' && each <= 'Z') ||
         (each >= '0' && each <= '9') || each == '_' || each == '$';
}

[[nodiscard]] bool is_c_name(std::string_view word);

/// Finds the candidate that a mistyped word most likely meant.
class NearestMatch {
 public:
  explicit NearestMatch(std::string_view word);

  void consider(std::string_view candidate);

  /// Empty if nothing came close.
  [[nodiscard]] std::string_view best() const { return best_; }
  /// "did you mean `x`?", or `otherwise` if nothing came close.
  [[nodiscard]] std::string suggestion(std::string_view otherwise = {}) const;

 private:
  std::string_view word_;
  std::string best_;
  std::size_t distance_;
};

}  // namespace isthmus
