// A JSON document as one flat run of values, each of which knows its place in the text.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/diagnostics.hpp"

namespace isthmus {

/// A value. What it holds follows it on the tape, so it is only ever used in place.
class JsonNode {
 public:
  enum class Kind : std::uint8_t { null, boolean, number, string, array, object };

  class Iterator {
   public:
    explicit Iterator(const JsonNode* node) : node_(node) {}
    const JsonNode& operator*() const { return *node_; }
    void operator++() { node_ += node_->extent_; }
    bool operator==(const Iterator&) const = default;

   private:
    const JsonNode* node_;
  };

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] bool is(Kind kind) const { return kind_ == kind; }
  [[nodiscard]] bool is_scalar() const { return kind_ < Kind::array; }
  /// Of a member of an object.
  [[nodiscard]] std::string_view key() const { return {key_, key_size_}; }
  /// A string's contents; any other scalar as it is written.
  [[nodiscard]] std::string_view text() const {
    return is_scalar() ? std::string_view(payload_.text, size_) : std::string_view();
  }
  /// Of an array or an object, its opening bracket.
  [[nodiscard]] Span span() const {
    return {at_, at_ + (!is_scalar() ? 1 : is(Kind::string) ? size_ + 2 : size_)};
  }

  // The elements or the members.
  [[nodiscard]] std::size_t count() const { return is_scalar() ? 0 : size_; }
  [[nodiscard]] Iterator begin() const { return Iterator(this + 1); }
  [[nodiscard]] Iterator end() const { return Iterator(this + extent_); }

  /// Null if there is none or it is `null`. Of two with one key the last counts, as in JavaScript.
  [[nodiscard]] const JsonNode* member(std::string_view name) const {
    return is(Kind::object) && (payload_.key_bits & bit_of(name)) != 0 ? search(name) : nullptr;
  }

 private:
  friend class TapeBuilder;

  /// An object keeps one bit for each key, so that most absent ones need no search. These factors
  /// give a manifest's usual keys a bit each; any would be correct.
  static constexpr std::uint64_t bit_of(std::string_view key) {
    if (key.empty()) return 1;
    return std::uint64_t{1} << ((key.size() + (std::size_t{9} * key.front()) + key.back()) % 64);
  }
  [[nodiscard]] const JsonNode* search(std::string_view name) const;

  const char* key_ = nullptr;
  union {
    const char* text;
    std::uint64_t key_bits = 0;
  } payload_;
  std::uint32_t size_ = 0;
  std::uint32_t at_ = 0;
  std::uint32_t extent_ = 1;  ///< In nodes, with all that it holds.
  std::uint16_t key_size_ = 0;
  Kind kind_ = Kind::null;
  bool may_repeat_keys_ = false;
};

/// With its article: "an array".
[[nodiscard]] std::string_view name_of(JsonNode::Kind kind);

/// Its nodes point into its text, so it is moved and never copied.
class JsonTape {
 public:
  JsonTape(JsonTape&&) = default;
  JsonTape& operator=(JsonTape&&) = default;

  /// `source` is UTF-8 with no NUL. Nothing after a fault, which goes to `diagnostics`.
  [[nodiscard]] static std::optional<JsonTape> parse(std::string_view source, std::size_t deepest,
                                                     Diagnostics& diagnostics);

  [[nodiscard]] const JsonNode& root() const { return nodes_.front(); }
  /// Of the value that starts there: `$.methods[2].name`.
  [[nodiscard]] std::string path_to(Span span) const;

 private:
  JsonTape() = default;

  std::vector<char> text_;  ///< The source, with its strings unescaped in place.
  std::vector<JsonNode> nodes_;
};

}  // namespace isthmus
