// Text as a JSON string.
#pragma once

#include <string>
#include <string_view>

namespace isthmus {

/// Valid UTF-8 in quotes, with the escapes of JavaScript's `JSON.stringify`.
[[nodiscard]] std::string quote_json(std::string_view utf8);

}  // namespace isthmus
