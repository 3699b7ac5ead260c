// A manifest's keys, read with their kinds checked. After a fault each gives a harmless value.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/vocabulary.hpp"
#include "support/json.hpp"
#include "support/json_tape.hpp"

namespace isthmus::json {

using Kind = JsonNode::Kind;

enum class Need : std::uint8_t { optional, required };

/// As a message shows what came.
[[nodiscard]] std::string shown(const JsonNode& value);

class Keys {
 public:
  explicit Keys(Diagnostics& sink) : diagnostics(sink) {}

  /// "`key` is X, but `wanted` is wanted".
  void refuse(const JsonNode& value, std::string_view wanted, std::string help = {});
  bool has_kind(const JsonNode& value, Kind kind) {
    if (!value.is(kind)) refuse(value, name_of(kind));
    return value.is(kind);
  }

  /// Of any kind.
  const JsonNode* required(const JsonNode& object, std::string_view key) {
    const JsonNode* value = object.member(key);
    if (value == nullptr) report_missing(object, key);
    return value;
  }
  const JsonNode* find(const JsonNode& object, std::string_view key, Kind kind, Need need) {
    const JsonNode* value = need == Need::required ? required(object, key) : object.member(key);
    return value != nullptr && has_kind(*value, kind) ? value : nullptr;
  }

  std::string_view string(const JsonNode& object, std::string_view key,
                          Need need = Need::optional) {
    const JsonNode* value = find(object, key, Kind::string, need);
    return value != nullptr ? value->text() : std::string_view();
  }
  bool flag(const JsonNode& object, std::string_view key, Need need = Need::optional) {
    const JsonNode* value = find(object, key, Kind::boolean, need);
    return value != nullptr && value->text().front() == 't';
  }
  /// A string that the system will see: not empty, and with no NUL.
  std::string_view word(const JsonNode& value);
  std::string_view word(const JsonNode& object, std::string_view key, Need need = Need::optional);
  std::vector<std::string> words(const JsonNode& object, std::string_view key);
  /// A name as in C, which may also hold the characters in `more`; if any, letters beyond ASCII
  /// too.
  std::string_view name(const JsonNode& value, std::string_view more = {});
  std::string_view name(const JsonNode& object, std::string_view key, Need need,
                        std::string_view more = {});

  std::optional<std::uint64_t> count(const JsonNode& value, std::uint64_t most);
  std::optional<std::uint64_t> count(const JsonNode& object, std::string_view key,
                                     std::uint64_t most, Need need = Need::required);
  std::uint64_t id(const JsonNode& object, std::string_view key);

  /// Reports a number that is not `wanted`, with `reason` as its help.
  void expect(const JsonNode& object, std::string_view key, std::uint64_t wanted,
              std::string_view reason, Need need = Need::required);

  template <typename Meaning, std::size_t Count>
  std::optional<Meaning> choice(const JsonNode& object, std::string_view key,
                                const std::array<vocabulary::Word<Meaning>, Count>& table,
                                Need need = Need::required) {
    const JsonNode* value = find(object, key, Kind::string, need);
    if (value == nullptr) return std::nullopt;
    for (const auto& each : table) {
      if (each.text == value->text()) return each.meaning;
    }
    std::array<std::string_view, Count> choices;
    std::ranges::transform(table, choices.begin(), &vocabulary::Word<Meaning>::text);
    refuse_choice(*value, choices);
    return std::nullopt;
  }
  void refuse_choice(const JsonNode& value, std::span<const std::string_view> choices);

  /// Calls `visit` on each element of an array.
  template <typename Visit>
  void each(const JsonNode& object, std::string_view key, const Visit& visit,
            Need need = Need::optional) {
    const JsonNode* list = find(object, key, Kind::array, need);
    if (list == nullptr) return;
    for (const JsonNode& item : *list) {
      if (diagnostics.has_room()) visit(item);
    }
  }
  template <typename Visit>
  void each_object(const JsonNode& object, std::string_view key, const Visit& visit,
                   Need need = Need::optional) {
    const auto visit_object = [&](const JsonNode& item) {
      if (has_kind(item, Kind::object)) visit(item);
    };
    each(object, key, visit_object, need);
  }

  Diagnostics& diagnostics;

 private:
  void report_missing(const JsonNode& object, std::string_view key);
};

}  // namespace isthmus::json
