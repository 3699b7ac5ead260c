#include "readers/perry/fields.hpp"

#include <algorithm>

namespace isthmus::perry {

bool Fields::has_kind(const JsonNode& value, Kind kind, std::string_view subject) {
  if (value.kind() == kind) return true;
  diagnostics.error(value.span(),
                    text("{} must be {}, not {}", subject, name_of(kind), name_of(value.kind())));
  return false;
}

const JsonNode* Fields::optional(const JsonNode& object, std::string_view key, Kind kind) {
  const JsonNode* value = object.member(key);
  return value != nullptr && has_kind(*value, kind, text("`{}`", key)) ? value : nullptr;
}

const JsonNode* Fields::required(const JsonNode& object, std::string_view key, Kind kind) {
  if (object.member(key) != nullptr) return optional(object, key, kind);
  NearestMatch nearest(key);
  for (const JsonNode& member : object) {
    if (member.key() != key) nearest.consider(member.key());
  }
  const std::string_view mistyped = nearest.best();
  diagnostics.error(object.span(), text("this object has no `{}`", key),
                    mistyped.empty() ? text("add it, as {}", name_of(kind))
                                     : text("is `{}` a slip for it?", mistyped));
  return nullptr;
}

bool Fields::is_word(const JsonNode& value, std::string_view subject) {
  if (!has_kind(value, Kind::string, subject)) return false;
  if (!value.text().empty() && value.text().find('\0') == std::string::npos) return true;
  diagnostics.error(value.span(), text("{} cannot be empty or hold a NUL", subject));
  return false;
}

const JsonNode* Fields::word(const JsonNode& object, std::string_view key) {
  const JsonNode* value = object.member(key);
  return value != nullptr && is_word(*value, text("`{}`", key)) ? value : nullptr;
}

std::vector<const JsonNode*> Fields::words(const JsonNode& object, std::string_view key) {
  std::vector<const JsonNode*> found;
  if (const JsonNode* list = optional(object, key, Kind::array)) {
    for (const JsonNode& item : *list) {
      if (is_word(item, text("each of `{}`", key))) found.push_back(&item);
    }
  }
  return found;
}

bool Fields::is_symbol(const JsonNode& name) {
  if (is_c_name(name.text())) return true;
  diagnostics.error(name.span(),
                    text("{} cannot name a native function", string_literal(name.text())),
                    "use letters, digits and `_`");
  return false;
}

std::string_view Fields::choice(const JsonNode& object, std::string_view key,
                                std::initializer_list<std::string_view> choices) {
  if (const JsonNode* value = optional(object, key, Kind::string)) {
    const auto* found = std::ranges::find(choices, lower_case(value->text()));
    if (found != choices.end()) return *found;
    const std::vector<std::string> listed(choices.begin(), choices.end());
    diagnostics.error(value->span(), text("`{}` cannot be {}", key, string_literal(value->text())),
                      text("write `{}`", join(listed, "` or `")));
  }
  return *choices.begin();
}

bool Fields::flag(const JsonNode& object, std::string_view key, bool otherwise) {
  const JsonNode* value = optional(object, key, Kind::boolean);
  return value != nullptr ? value->text() == "true" : otherwise;
}

std::string lower_case(std::string_view word) {
  std::string lowered(word);
  for (char& each : lowered) {
    if (each >= 'A' && each <= 'Z') each = static_cast<char>(each - 'A' + 'a');
  }
  return lowered;
}

}  // namespace isthmus::perry
