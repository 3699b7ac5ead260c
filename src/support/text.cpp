#define FMT_HEADER_ONLY
#include "support/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <numeric>
#include <vector>

namespace isthmus {
namespace {

/// Keeps the quadratic comparison cheap; nobody mistypes a longer word by hand.
constexpr std::size_t longest_compared_word = 80;

bool same_letter(char left, char right) {
  return std::tolower(static_cast<unsigned char>(left)) ==
         std::tolower(static_cast<unsigned char>(right));
}

/// Edits from one word to the other, ignoring case; swapping two neighbours counts as one.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> older(to.size() + 1);
  std::vector<std::size_t> previous(to.size() + 1);
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= from.size(); ++i) {
    older.swap(previous);
    previous.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= to.size(); ++j) {
      const std::size_t change = same_letter(from[i - 1], to[j - 1]) ? 0 : 1;
      row[j] = std::min({previous[j] + 1, row[j - 1] + 1, previous[j - 1] + change});
      if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1]) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

std::string format_erased(fmt::string_view pattern, fmt::format_args arguments) {
  return fmt::vformat(pattern, arguments);
}

std::string join(std::span<const std::string> parts, std::string_view separator) {
  std::string joined;
  for (const std::string& part : parts) {
    if (&part != parts.data()) joined += separator;
    joined += part;
  }
  return joined;
}

std::vector<std::string> split(std::string_view whole, char separator) {
  std::vector<std::string> parts(1);
  for (const char each : whole)
    each == separator ? void(parts.emplace_back()) : parts.back().push_back(each);
  return parts;
}

std::string concat(std::initializer_list<std::string_view> parts) {
  std::size_t size = 0;
  for (const std::string_view part : parts) size += part.size();
  std::string whole(size, '\0');
  char* next = whole.data();
  for (const std::string_view part : parts) next = std::ranges::copy(part, next).out;
  return whole;
}

std::string counted(std::size_t count, std::string_view noun) {
  return text("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string string_literal(std::string_view bytes) { return text("{:?}", bytes); }

std::string shell_word(std::string_view word) {
  const auto is_plain = [](char each) {
    return is_name_character(each)
               ? each != '$'
               : std::string_view("+,-./:@").find(each) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return std::string(word);
  std::string quoted = "'";
  for (const char each : word) each == '\'' ? quoted += "'\\''" : quoted += each;
  return quoted + "'";
}

bool is_c_name(std::string_view word) {
  return !word.empty() && (word[0] < '0' || word[0] > '9') &&
         std::ranges::all_of(word, is_name_character);
}

NearestMatch::NearestMatch(std::string_view word)
    : word_(word), distance_(((word.size() + 1) / 3) + 1) {}

void NearestMatch::consider(std::string_view candidate) {
  const auto [shorter, longer] = std::minmax({word_.size(), candidate.size()});
  if (longer > longest_compared_word || longer - shorter >= distance_) return;
  const std::size_t distance = edit_distance(word_, candidate);
  if (distance >= distance_) return;
  distance_ = distance;
  best_ = candidate;
}

std::string NearestMatch::suggestion(std::string_view otherwise) const {
  return best_.empty() ? std::string(otherwise) : text("did you mean `{}`?", best_);
}

}  // namespace isthmus
