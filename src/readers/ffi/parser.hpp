// The `.ffi` grammar. It fills a draft manifest, and leaves every question of meaning to
// validation.
#pragma once

#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>
#include <unordered_set>

#include "model/manifest.hpp"
#include "readers/ffi/lexer.hpp"
#include "support/diagnostics.hpp"

namespace isthmus::ffi {

/// Reads the file that a `use` names.
using UseReader = std::function<Result<SharedManifest>(const std::string& path)>;

void parse(std::string_view source, Manifest& draft, Diagnostics& diagnostics,
           const UseReader& read_use);

/// After a syntax error no token matches, so each rule returns at once; `recover` then finds the
/// next declaration.
class Parser {
 public:
  Parser(std::string_view source, Manifest& draft, Diagnostics& diagnostics,
         const UseReader& read_use);

  void parse_file();

 private:
  using Words = std::initializer_list<std::string_view>;

  // parser.cpp
  Token advance();
  [[nodiscard]] bool at(std::string_view text) const { return !failed_ && token_.text == text; }
  [[nodiscard]] bool at(TokenKind kind) const { return !failed_ && token_.kind == kind; }
  bool accept(std::string_view text);
  void expect(std::string_view symbol);
  Token expect_name(std::string_view what);
  std::string expect_string(std::string_view what);
  void syntax_error(Span span, std::string message, std::string help = {});
  void expected(std::string_view what, std::string help = {});
  [[nodiscard]] std::string nearest_of(Words words, Words more = {}) const;
  [[nodiscard]] Span span_from(Span first) const { return {first.begin, previous_end_}; }
  [[nodiscard]] bool enter();
  /// Ends a list that already has the most items, before it can fill the memory.
  void check_room(std::size_t count, std::size_t limit, std::string_view items);
  void leave() { --depth_; }
  void recover();

  /// Items up to `close`, with commas between them and perhaps after the last.
  template <typename Item>
  void list_until(std::string_view close, const Item& item) {
    while (!failed_ && !at(close)) {
      item();
      if (!accept(",")) break;
    }
    if (!accept(close)) expected(text("`,` or `{}`", close));
  }

  // declarations.cpp
  [[nodiscard]] bool at_declaration() const;
  /// Whether the word is a clause, or starts a declaration.
  [[nodiscard]] static bool may_follow_type(std::string_view word);
  void parse_declaration();
  void name(Declaration& declaration, std::string_view what);
  template <typename T>
  void keep(std::deque<T>& declarations, T&& declaration);
  void parse_use();
  void parse_constant();
  void parse_alias();
  void parse_enum();
  void parse_enum_member(Enum& enumeration);
  void parse_struct();
  Field parse_field();
  void parse_handle();
  void parse_status();
  void parse_initializer();
  void parse_external();
  void parse_variable();
  void parse_function(Method method);
  bool parse_clause(Method& method);
  bool parse_success_clause(Success& success);
  void end_declaration(Words clauses);
  std::string parse_symbol();
  std::string parse_release();

  // types.cpp
  void parse_signature(Method& method);
  void parse_parameter(Method& method);
  void parse_words_and_type(Parameter& parameter);
  bool parse_word(Parameter& parameter, Type& modifiers);
  bool parse_ownership(Parameter& parameter);
  Anchor parse_anchor();
  Type parse_type();
  Type parse_bare_type();
  Type parse_brackets();
  Type* nest(Type type) { return &draft_.nested_types.emplace_back(std::move(type)); }

  // expressions.cpp
  Expression* parse_expression();
  Expression* parse_parenthesized();
  Expression* parse_binary(int lowest_precedence);
  Expression* parse_unary();
  Expression* wrap_if_unsigned(Expression* unary, std::string_view literal);
  Expression* parse_primary();
  Expression* parse_call(const Token& callee);
  Operand parse_number();
  std::string unquote(const Token& token);
  Expression* node(ExpressionKind kind, Span first, std::vector<Expression*> operands = {});

  std::string_view source_;
  Manifest& draft_;
  Diagnostics& diagnostics_;
  const UseReader& read_use_;
  std::unordered_set<const Manifest*> used_;
  Lexer lexer_;
  Token token_;
  Token next_;
  Token after_next_;
  Span doc_;  ///< Of the declaration being read.
  std::uint32_t previous_end_ = 0;
  std::uint32_t depth_ = 0;
  bool failed_ = false;
};

}  // namespace isthmus::ffi
