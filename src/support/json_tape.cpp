#include "support/json_tape.hpp"

#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "support/large_pages.hpp"
#include "support/unicode.hpp"

namespace isthmus {

// NOLINTBEGIN(readability-identifier-naming): RapidJSON names these.
class TapeBuilder : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, TapeBuilder> {
  using Kind = JsonNode::Kind;

 public:
  TapeBuilder(char* text, std::vector<JsonNode>& nodes, std::size_t deepest)
      : stream(text), text_(text), nodes_(nodes), deepest_(deepest) {}

  bool Null() { return add_word(Kind::null, 4); }
  bool Bool(bool value) { return add_word(Kind::boolean, value ? 4 : 5); }
  bool RawNumber(const char* digits, unsigned size, bool /*copy*/) {
    return add_scalar(Kind::number, digits, size);
  }
  bool String(const char* contents, unsigned size, bool /*copy*/) {
    if (!is_text({contents, size})) return false;
    add_scalar(Kind::string, contents, size);
    --nodes_.back().at_;
    return true;
  }
  bool Key(const char* key, unsigned size, bool /*copy*/) {
    if (!is_text({key, size})) return false;
    // No key that anyone looks for is so long.
    key_ = {key, std::min<std::size_t>(size, std::numeric_limits<std::uint16_t>::max())};
    JsonNode& object = nodes_[open_.back()];
    const std::uint64_t bit = JsonNode::bit_of(key_);
    object.may_repeat_keys_ |= (object.payload_.key_bits & bit) != 0;
    object.payload_.key_bits |= bit;
    return true;
  }
  bool StartObject() { return enter(Kind::object); }
  bool StartArray() { return enter(Kind::array); }
  bool EndObject(unsigned count) { return leave(count); }
  bool EndArray(unsigned count) { return leave(count); }

  rapidjson::InsituStringStream stream;
  bool has_escapes = true;
  std::string refusal;

 private:
  /// The parser lets the second half of a surrogate pair stand alone.
  bool is_text(std::string_view decoded) {
    if (!has_escapes || !find_invalid_utf8(decoded)) return true;
    refusal = "this string has half of a surrogate pair";
    return false;
  }

  JsonNode& add(Kind kind, std::size_t at) {
    JsonNode& node = nodes_.emplace_back();
    node.kind_ = kind;
    node.at_ = static_cast<std::uint32_t>(at);
    node.key_ = key_.data();
    node.key_size_ = static_cast<std::uint16_t>(std::exchange(key_, {}).size());
    return node;
  }

  bool add_scalar(Kind kind, const char* contents, unsigned size) {
    JsonNode& node = add(kind, contents - text_);
    node.payload_.text = contents;
    node.size_ = size;
    return true;
  }

  bool add_word(Kind kind, unsigned size) {
    return add_scalar(kind, text_ + stream.Tell() - size, size);
  }

  bool enter(Kind kind) {
    open_.push_back(nodes_.size());
    add(kind, stream.Tell() - 1);
    if (open_.size() <= deepest_) return true;
    refusal = text("JSON nests deeper than the limit of {}", deepest_);
    return false;
  }

  bool leave(unsigned count) {
    JsonNode& node = nodes_[open_.back()];
    node.size_ = count;
    node.extent_ = static_cast<std::uint32_t>(nodes_.size() - open_.back());
    open_.pop_back();
    return true;
  }

  const char* text_;
  std::vector<JsonNode>& nodes_;
  std::size_t deepest_;
  std::vector<std::size_t> open_;
  std::string_view key_;
};
// NOLINTEND(readability-identifier-naming)

std::string_view name_of(JsonNode::Kind kind) {
  constexpr std::array names{"null", "a boolean", "a number", "a string", "an array", "an object"};
  return names[static_cast<std::size_t>(kind)];
}

const JsonNode* JsonNode::search(std::string_view name) const {
  const JsonNode* found = nullptr;
  for (const JsonNode& each : *this) {
    if (each.key_size_ != name.size() || each.key_[0] != name[0] || each.key() != name) continue;
    found = &each;
    if (!may_repeat_keys_) break;
  }
  return found != nullptr && found->is(Kind::null) ? nullptr : found;
}

std::optional<JsonTape> JsonTape::parse(std::string_view source, std::size_t deepest,
                                        Diagnostics& diagnostics) {
  constexpr std::size_t usual_bytes_per_value = 12;
  JsonTape tape;
  reserve_large(tape.text_, source.size() + 1);
  tape.text_.assign(source.begin(), source.end());
  tape.text_.push_back('\0');
  reserve_large(tape.nodes_, source.size() / usual_bytes_per_value);
  TapeBuilder builder(tape.text_.data(), tape.nodes_, deepest);
  builder.has_escapes = source.find("\\u") != std::string_view::npos;
  const rapidjson::ParseResult parsed =
      rapidjson::Reader().Parse < rapidjson::kParseInsituFlag |
      rapidjson::kParseNumbersAsStringsFlag > (builder.stream, builder);
  if (!parsed.IsError()) return tape;

  const auto at = static_cast<std::uint32_t>(std::min(parsed.Offset(), source.size()));
  if (builder.refusal.empty()) {
    diagnostics.error({at, at}, text("this is not JSON: {}", GetParseError_En(parsed.Code())),
                      at == source.size()
                          ? "the file ends too soon"
                          : "JSON has no comments, single quotes or trailing commas");
  } else {
    diagnostics.error({at, at}, builder.refusal);
  }
  return std::nullopt;
}

std::string JsonTape::path_to(Span span) const {
  std::string path = "$";
  for (const JsonNode* node = &root(); node->count() > 0 && node->span().begin < span.begin;) {
    const JsonNode* holder = &*node->begin();
    std::size_t passed = 0;
    for (const JsonNode& each : *node) {
      if (each.span().begin > span.begin) break;
      holder = &each;
      ++passed;
    }
    path += node->is(JsonNode::Kind::array) ? text("[{}]", passed - 1) : text(".{}", holder->key());
    node = holder;
  }
  return path;
}

}  // namespace isthmus
