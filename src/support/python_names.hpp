// Declared names as Python can spell them, for the host and for the stubs that describe it.
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

namespace isthmus::python {

inline constexpr auto keywords = std::to_array<std::string_view>(
    {"False", "None",     "True",  "and",    "as",   "assert", "async",  "await",    "break",
     "class", "continue", "def",   "del",    "elif", "else",   "except", "finally",  "for",
     "from",  "global",   "if",    "import", "in",   "is",     "lambda", "nonlocal", "not",
     "or",    "pass",     "raise", "return", "try",  "while",  "with",   "yield"});

[[nodiscard]] inline bool is_keyword(std::string_view name) {
  return std::ranges::binary_search(keywords, name);
}

/// A keyword takes a trailing underscore.
[[nodiscard]] inline std::string python_name(const std::string& name) {
  return is_keyword(name) ? name + "_" : name;
}

/// The other way.
[[nodiscard]] inline std::string_view declared_name(std::string_view name) {
  const std::string_view bare = name.substr(0, name.size() - 1);
  return name.ends_with('_') && is_keyword(bare) ? bare : name;
}

}  // namespace isthmus::python
