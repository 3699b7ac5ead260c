#include "readers/ffi/lexer.hpp"

#include <algorithm>
#include <array>

namespace isthmus::ffi {
namespace {

bool is_blank(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// Comments are most of an imported file, so this goes by `memchr`. It takes a piece at a time, or
/// in a file with only one kind of line end, each search for the other would run to the last byte.
std::size_t line_length(std::string_view text) {
  constexpr std::size_t piece_size = 256;
  for (std::size_t at = 0; at < text.size(); at += piece_size) {
    const std::string_view piece = text.substr(at, piece_size);
    const std::size_t feed = piece.find('\n');
    const std::size_t end = std::min(feed, piece.substr(0, feed).find('\r'));
    if (end != std::string_view::npos) return at + end;
  }
  return text.size();
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view no_break_space = "\xC2\xA0";
  while (true) {
    while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
    while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
    if (text.starts_with(no_break_space)) {
      text.remove_prefix(no_break_space.size());
    } else if (text.ends_with(no_break_space)) {
      text.remove_suffix(no_break_space.size());
    } else {
      return text;
    }
  }
}

Token Lexer::next() {
  Token token{.starts_line = at_ == 0};
  const std::size_t previous_end = at_;
  skip_blanks(token);
  const std::size_t begin = at_;
  const char first = peek();
  if (at_ == source_.size()) {
    // What is missing at the end is shown just after the last token.
    token.span = {static_cast<std::uint32_t>(previous_end),
                  static_cast<std::uint32_t>(previous_end)};
    return token;
  }
  if (is_digit(first)) {
    token.kind = TokenKind::number;
    scan_number();
  } else if (is_name_character(first)) {
    token.kind = TokenKind::word;
    while (is_name_character(peek())) ++at_;
  } else if (first == '"' || first == '\'') {
    token.kind = first == '"' ? TokenKind::string : TokenKind::character;
    scan_quoted();
  } else {
    token.kind = TokenKind::symbol;
    scan_symbol();
  }
  token.span = span_from(begin);
  token.text = source_.substr(begin, at_ - begin);
  return token;
}

void Lexer::skip_blanks(Token& token) {
  while (true) {
    const char c = peek();
    if (is_blank(c)) {
      token.starts_line |= c == '\n' || c == '\r';
      ++at_;
    } else if (c == '/' && peek(1) == '/') {
      skip_line_comment(token);
    } else if (c == '/' && peek(1) == '*') {
      skip_block_comment();
    } else if (c == '\xC2' && peek(1) == '\xA0') {
      at_ += 2;  // The no-break space that pasting from a web page leaves.
    } else {
      return;
    }
  }
}

void Lexer::skip_line_comment(Token& token) {
  const std::size_t begin = at_;
  at_ += line_length(source_.substr(at_));
  const std::string_view comment = source_.substr(begin + 2, at_ - begin - 2);
  if (comment.starts_with('/') && !comment.starts_with("//")) {
    if (const std::string_view body = trimmed(comment.substr(1));
        body.starts_with("@link") || body.starts_with("@prefix")) {
      diagnostics_.error(span_from(begin), "this directive is in a doc comment",
                         "start it with two slashes");
    }
    // After a declaration on the same line it would otherwise document the next one.
    if (token.starts_line) token.doc = span_from(token.doc.empty() ? begin : token.doc.begin);
  } else if (const std::string_view body = trimmed(comment); body.starts_with('@')) {
    directives_.push_back(span_from(static_cast<std::size_t>(body.data() - source_.data()) + 1));
  }
}

void Lexer::skip_block_comment() {
  const std::size_t begin = at_;
  const std::size_t close = source_.find("*/", at_ + 2);
  at_ = close == std::string_view::npos ? source_.size() : close + 2;
  if (close == std::string_view::npos) {
    diagnostics_.error(span_from(begin), "this comment never ends", "close it with `*/`");
  }
}

void Lexer::scan_number() {
  const bool is_hex = peek() == '0' && (peek(1) == 'x' || peek(1) == 'X');
  while (is_name_character(peek()) || (peek() == '.' && peek(1) != '.')) {
    const bool has_sign =
        !is_hex && (peek() == 'e' || peek() == 'E') && (peek(1) == '-' || peek(1) == '+');
    at_ += has_sign ? 2 : 1;
  }
}

void Lexer::scan_quoted() {
  const char quote = source_[at_++];
  const auto ends_line = [](char c) { return c == '\n' || c == '\r' || c == '\0'; };
  while (!ends_line(peek())) {
    const char c = source_[at_++];
    if (c == quote) return;
    if (c == '\\' && !ends_line(peek())) ++at_;
  }
}

void Lexer::scan_symbol() {
  static constexpr std::array<std::string_view, 10> long_symbols{
      "...", "->", "==", "!=", "<=", ">=", "<<", ">>", "&&", "||"};
  for (const std::string_view symbol : long_symbols) {
    if (peek() == symbol[0] && source_.substr(at_).starts_with(symbol)) {
      at_ += symbol.size();
      return;
    }
  }
  ++at_;
  while ((static_cast<unsigned char>(peek()) & 0xC0) == 0x80) ++at_;
}

std::string Lexer::documentation(Span doc) const {
  std::string_view rest = source_.substr(doc.begin, doc.end - doc.begin);
  std::string lines;
  lines.reserve(rest.size());
  while (!rest.empty()) {
    const std::size_t end = line_length(rest);
    const std::string_view line = trimmed(rest.substr(0, end));
    if (line.starts_with("///")) {
      lines.append(line.substr(line.starts_with("/// ") ? 4 : 3)).push_back('\n');
    }
    rest.remove_prefix(std::min(end + 1, rest.size()));
  }
  if (!lines.empty()) lines.pop_back();
  return lines;
}

}  // namespace isthmus::ffi
