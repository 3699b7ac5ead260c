#include "readers/osprey/scanner.hpp"

#include <algorithm>

#include "readers/ffi/lexer.hpp"

namespace isthmus::osprey {
namespace {

/// Pasting from a web page leaves it.
constexpr std::string_view no_break_space = "\xC2\xA0";

/// The ML flavor's names may have any letter.
bool continues_word(char byte) {
  return is_name_character(byte) || static_cast<unsigned char>(byte) >= 0x80;
}

}  // namespace

Token Scanner::next() {
  skip_blanks();
  if (rest().empty()) return {.starts_line = true, .span = {token_end_, token_end_}};
  const std::uint32_t begin = at_;
  Token token{.starts_line = token_end_ <= line_begin_};
  if (token.starts_line) indent_ = begin - line_begin_;
  token.indent = indent_;
  if (continues_word(source_[at_])) {
    token.kind = TokenKind::word;
    scan_word();
  } else if (at("\"")) {
    token.kind = TokenKind::string;
    scan_string();
  } else {
    token.kind = TokenKind::symbol;
    advance(at("->") || at("::") ? 2 : 1);
  }
  token_end_ = at_;
  token.span = {begin, at_};
  token.text = source_.substr(begin, at_ - begin);
  return token;
}

void Scanner::advance(std::size_t count) {
  for (; count > 0 && at_ < source_.size(); --count) {
    const char passed = source_[at_++];
    if (passed == '\n' || passed == '\r') line_begin_ = at_;
  }
}

void Scanner::skip_blanks() {
  while (!rest().empty()) {
    const char first = source_[at_];
    if (first == ' ' || (first >= '\t' && first <= '\r')) {
      advance();
    } else if (at(no_break_space)) {
      advance(no_break_space.size());
    } else if (at("//")) {
      skip_line_comment();
    } else if (at("(*") && flavor_ == Flavor::ml) {
      skip_block_comment("*)", true);
    } else if (at("/*")) {
      // Not Osprey's, but what it encloses was not meant to be declared.
      skip_block_comment("*/", false);
    } else {
      return;
    }
  }
}

void Scanner::skip_line_comment() {
  const std::string_view before = source_.substr(line_begin_, at_ - line_begin_);
  const std::string_view comment(rest().begin(), std::ranges::find_if(rest(), [](char byte) {
                                   return byte == '\n' || byte == '\r';
                                 }));
  const std::string_view body = ffi::trimmed(comment.substr(2));
  if ((body.starts_with('@') || body.starts_with("osprey:")) && ffi::trimmed(before).empty())
    directives_.push_back(ffi::trimmed(comment));
  at_ += static_cast<std::uint32_t>(comment.size());
}

void Scanner::skip_block_comment(std::string_view close, bool nests) {
  const Span opening{at_, at_ + 2};
  const std::string_view open = rest().substr(0, 2);
  advance(open.size());
  for (std::size_t depth = 1; depth > 0;) {
    if (rest().empty()) {
      return diagnostics_.error(
          opening, "this comment never ends",
          text("close it with `{}`{}", close, nests ? "; comments nest" : ""));
    }
    const bool opens = nests && at(open);
    const bool closes = at(close);
    if (opens) ++depth;
    if (closes) --depth;
    advance(opens || closes ? 2 : 1);
  }
}

void Scanner::scan_word() {
  while (!rest().empty() && continues_word(source_[at_]) && !at(no_break_space)) ++at_;
}

void Scanner::scan_string() {
  const Span quote{at_, at_ + 1};
  std::vector<char> closers{'"'};
  advance();
  while (!closers.empty() && !rest().empty()) step_in_string(closers);
  if (line_begin_ > quote.begin && first_long_string_.empty()) first_long_string_ = quote;
  if (closers.empty()) return;
  // After a missing quote the later ones pair up wrongly, so the last is seldom the one at fault.
  const Span suspect = first_long_string_.empty() ? quote : first_long_string_;
  diagnostics_.error(suspect,
                     suspect.begin == quote.begin ? "this string never ends"
                                                  : "this string, or a later one, never ends",
                     "close it with `\"`, and each `${` in it with `}`");
}

/// `closers` has what ends each open string, `${…}` and brace, the innermost last.
void Scanner::step_in_string(std::vector<char>& closers) {
  const char first = source_[at_];
  const bool in_text = closers.back() == '"';
  std::size_t length = 1;
  if (first == '\\') {
    // Only the ML flavor's lexer lets an escaped `$` open an interpolation.
    length = flavor_ == Flavor::ml && at("\\${") ? 1 : 2;
  } else if (first == closers.back()) {
    closers.pop_back();
  } else if (in_text ? at("${") : first == '{') {
    closers.push_back('}');
    length = in_text ? 2 : 1;
  } else if (first == '"') {
    closers.push_back('"');
  }
  advance(length);
}

}  // namespace isthmus::osprey
