#include "support/json.hpp"

#include "support/text.hpp"

namespace isthmus {

// Not by RapidJSON's writer, whose hex digits are capitals.
std::string quote_json(std::string_view utf8) {
  constexpr std::string_view meanings = "\"\\\b\f\n\r\t";
  constexpr std::string_view letters = "\"\\bfnrt";
  std::string quoted = "\"";
  quoted.reserve(utf8.size() + 2);
  for (const char each : utf8) {
    if (static_cast<unsigned char>(each) >= ' ' && each != '"' && each != '\\') {
      quoted += each;
    } else if (const std::size_t found = meanings.find(each); found != std::string_view::npos) {
      quoted += {'\\', letters[found]};
    } else {
      quoted += text("\\u{:04x}", static_cast<unsigned char>(each));
    }
  }
  quoted += '"';
  return quoted;
}

}  // namespace isthmus
