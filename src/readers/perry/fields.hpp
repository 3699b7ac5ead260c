// Taking typed fields from package.json, with a fault for each that is wrong.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "support/diagnostics.hpp"
#include "support/json_tape.hpp"

namespace isthmus::perry {

/// Each gives null or nothing for a field that is absent or faulty.
class Fields {
 public:
  using Kind = JsonNode::Kind;

  explicit Fields(Diagnostics& sink) : diagnostics(sink) {}

  /// `subject` names the value in the message.
  bool has_kind(const JsonNode& value, Kind kind, std::string_view subject);
  const JsonNode* optional(const JsonNode& object, std::string_view key, Kind kind);
  const JsonNode* required(const JsonNode& object, std::string_view key, Kind kind);
  /// A string that is not empty and holds no NUL.
  const JsonNode* word(const JsonNode& object, std::string_view key);
  std::vector<const JsonNode*> words(const JsonNode& object, std::string_view key);
  /// A string that can name a C function.
  bool is_symbol(const JsonNode& name);
  /// One of `choices`, in any case. The first is the default.
  std::string_view choice(const JsonNode& object, std::string_view key,
                          std::initializer_list<std::string_view> choices);
  bool flag(const JsonNode& object, std::string_view key, bool otherwise);

  Diagnostics& diagnostics;

 private:
  bool is_word(const JsonNode& value, std::string_view subject);
};

[[nodiscard]] std::string lower_case(std::string_view word);

}  // namespace isthmus::perry
