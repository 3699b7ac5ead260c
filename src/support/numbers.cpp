#include "support/numbers.hpp"

#include <charconv>
#include <string>

namespace isthmus {
namespace {

/// Takes the prefix off `digits`.
int take_base(std::string_view& digits) {
  if (digits.size() < 2 || digits[0] != '0') return 10;
  const std::size_t letter = std::string_view("xXbBoO").find(digits[1]);
  if (letter == std::string_view::npos) return 8;
  digits.remove_prefix(2);
  return letter < 2 ? 16 : letter < 4 ? 2 : 8;
}

}  // namespace

std::errc parse_magnitude(std::string_view spelled, Uint128& magnitude) {
  std::string cleaned(spelled.substr(0, spelled.find_last_not_of("uUlL") + 1));
  std::erase(cleaned, '_');
  std::string_view digits = cleaned;
  const int base = take_base(digits);
  const auto [end, fault] = std::from_chars(digits.begin(), digits.end(), magnitude, base);
  return end == digits.end() && !spelled.starts_with('_') ? fault : std::errc::invalid_argument;
}

}  // namespace isthmus
