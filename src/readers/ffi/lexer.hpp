// Splits `.ffi` text into tokens, and sets its directives and doc comments aside.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "support/diagnostics.hpp"

namespace isthmus::ffi {

enum class TokenKind : std::uint8_t { word, number, string, character, symbol, end };

struct Token {
  TokenKind kind = TokenKind::end;
  bool starts_line = false;
  Span span;
  Span doc;  ///< From the first to the last `///` line before it.
  std::string_view text;
};

class Lexer {
 public:
  Lexer(std::string_view source, Diagnostics& diagnostics)
      : source_(source), diagnostics_(diagnostics) {}

  [[nodiscard]] Token next();

  /// The text of the `///` lines in `doc`.
  [[nodiscard]] std::string documentation(Span doc) const;

  /// The `// @…` comments passed so far, each from just after its `@`.
  [[nodiscard]] const std::vector<Span>& directives() const { return directives_; }

 private:
  void skip_blanks(Token& token);
  void skip_line_comment(Token& token);
  void skip_block_comment();
  void scan_number();
  void scan_quoted();
  void scan_symbol();

  [[nodiscard]] char peek(std::size_t ahead = 0) const {
    return at_ + ahead < source_.size() ? source_[at_ + ahead] : '\0';
  }
  [[nodiscard]] Span span_from(std::size_t begin) const {
    return {static_cast<std::uint32_t>(begin), static_cast<std::uint32_t>(at_)};
  }

  std::string_view source_;
  Diagnostics& diagnostics_;
  std::size_t at_ = 0;
  std::vector<Span> directives_;
};

[[nodiscard]] std::string_view trimmed(std::string_view text);

}  // namespace isthmus::ffi
