// The grammar of top-level declarations.
#include <algorithm>
#include <array>

#include "model/limits.hpp"
#include "readers/ffi/parser.hpp"

namespace isthmus::ffi {
namespace {

const std::initializer_list<std::string_view> declaration_words{
    "extern", "unsafe", "export", "const",  "type",   "enum", "struct",
    "union",  "packed", "align",  "handle", "status", "init", "use"};
const std::initializer_list<std::string_view> handle_clauses{"free", "thread_safe", "same_thread"};
const std::initializer_list<std::string_view> function_clauses{
    "symbol", "blocking", "ok",         "code",       "message",
    "errno",  "requires", "concurrent", "invalidates"};

}  // namespace

// The clauses of a status and of a variable are among a function's.
bool Parser::may_follow_type(std::string_view word) {
  return std::ranges::any_of(std::array{function_clauses, handle_clauses, declaration_words},
                             [&](Words words) { return std::ranges::count(words, word) > 0; });
}

bool Parser::at_declaration() const {
  if (token_.kind != TokenKind::word ||
      std::ranges::find(declaration_words, token_.text) == declaration_words.end()) {
    return false;
  }
  if (token_.text == "align") return next_.text == "(";
  return next_.kind == (token_.text == "use" ? TokenKind::string : TokenKind::word);
}

void Parser::parse_declaration() {
  doc_ = token_.doc;
  if (at("extern") || at("unsafe") || at("export")) return parse_external();
  if (at("struct") || at("union") || at("packed") || at("align")) return parse_struct();
  if (accept("const")) return parse_constant();
  if (accept("type")) return parse_alias();
  if (accept("enum")) return parse_enum();
  if (accept("handle")) return parse_handle();
  if (accept("status")) return parse_status();
  if (accept("init")) return parse_initializer();
  if (accept("use")) return parse_use();
  const bool is_c_prototype = after_next_.text == "(" && !at("fn");
  std::string help = at("fn")         ? "write `extern fn`"
                     : is_c_prototype ? ""
                                      : nearest_of(declaration_words);
  if (at("#") && next_.text == "define")
    help = "there is no preprocessor; a constant is `const NAME = 1`";
  if (help.empty()) help = "a function is declared as `extern fn name(x: c_int) -> c_int`";
  if (next_.kind == TokenKind::word) draft_.unreadable.emplace(next_.text);
  expected("a declaration", help);
}

void Parser::name(Declaration& declaration, std::string_view what) {
  const Token token = at(TokenKind::word) ? advance() : expect_name(text("the name of {}", what));
  declaration.name = token.text;
  declaration.span = token.span;
  declaration.doc = lexer_.documentation(doc_);
}

template <typename T>
void Parser::keep(std::deque<T>& declarations, T&& declaration) {
  if (failed_) {
    draft_.unreadable.insert(declaration.name);
  } else {
    declarations.push_back(std::forward<T>(declaration));
  }
}

/// A mistyped clause would otherwise be reported as a mistyped declaration.
void Parser::end_declaration(Words clauses) {
  if (!at(TokenKind::word) || at_declaration()) return;
  if (token_.starts_line && nearest_of(clauses).empty()) return;
  std::string help = nearest_of(clauses, declaration_words);
  if (help.empty()) {
    const std::vector<std::string> listed(clauses.begin(), clauses.end());
    help = "what can follow here: " + join(listed, ", ");
  }
  syntax_error(token_.span, text("unknown word `{}`", token_.text), help);
}

void Parser::parse_use() {
  const Span span = token_.span;
  const std::string path = expect_string("a file name");
  if (failed_) return;
  if (auto used = read_use_(path)) {
    if (used_.insert(used->get()).second) draft_.uses.push_back(std::move(*used));
  } else {
    diagnostics_.error(span, text("cannot use `{}`", path), used.error().message);
  }
}

void Parser::parse_constant() {
  Constant constant;
  name(constant, "the constant");
  if (!accept("=")) expected("`=`", "a constant has no type: `const NAME = 1`");
  constant.expression = parse_expression();
  keep(draft_.constants, std::move(constant));
}

void Parser::parse_alias() {
  Alias alias;
  name(alias, "the type");
  expect("=");
  alias.type = parse_type();
  keep(draft_.aliases, std::move(alias));
}

void Parser::parse_enum() {
  Enum enumeration;
  name(enumeration, "the enum");
  enumeration.type = accept(":")
                         ? parse_type()
                         : Type{.kind = TypeKind::named, .name = "c_int", .span = enumeration.span};
  expect("{");
  keep(draft_.enums, std::move(enumeration));
  list_until("}", [&] { parse_enum_member(draft_.enums.back()); });
}

void Parser::parse_enum_member(Enum& enumeration) {
  Constant member;
  doc_ = token_.doc;
  name(member, "a member");
  member.enumeration = &enumeration;
  if (accept("=")) {
    member.expression = parse_expression();
  } else {
    member.expression = node(ExpressionKind::literal, member.span);
    member.expression->value = Operand::of_integer(enumeration.members.empty() ? 0 : 1);
    if (!enumeration.members.empty()) {
      Expression* previous = node(ExpressionKind::name, member.span);
      previous->name = enumeration.members.back()->name;
      member.expression = node(ExpressionKind::binary, member.span, {previous, member.expression});
    }
  }
  keep(draft_.constants, std::move(member));
  if (!failed_) enumeration.members.push_back(&draft_.constants.back());
}

void Parser::parse_struct() {
  Struct structure;
  while (at("packed") || at("align")) {
    if (advance().text == "packed") {
      structure.packed = true;
    } else {
      structure.align = parse_parenthesized();
    }
  }
  structure.is_union = accept("union");
  if (!structure.is_union && !accept("struct")) expected("`struct` or `union`");
  name(structure, "the struct");
  expect("{");
  list_until("}", [&] {
    check_room(structure.fields.size(), limits::fields, "fields");
    if (!failed_) structure.fields.push_back(parse_field());
  });
  keep(draft_.structs, std::move(structure));
}

Field Parser::parse_field() {
  const Token token = expect_name("a field's name");
  Field field{
      .name = std::string(token.text), .doc = lexer_.documentation(token.doc), .span = token.span};
  if (!accept(":")) expected("`:`", "a field is written `name: type`");
  field.is_const = accept("const");
  if (next_.text == "(" && accept("bits")) field.width = parse_parenthesized();
  field.type = parse_type();
  return field;
}

std::string Parser::parse_release() {
  expect("(");
  const Token release = expect_name("the name of the function that releases it");
  expect(")");
  return std::string(release.text);
}

void Parser::parse_handle() {
  Handle handle;
  name(handle, "the handle");
  if (accept(":")) {
    handle.form = HandleForm::integer;
  } else if (accept("=")) {
    const bool is_in_place = next_.kind == TokenKind::word && accept("ref");
    handle.form = is_in_place ? HandleForm::in_place : HandleForm::allocated;
  }
  if (handle.form != HandleForm::opaque) handle.underlying = parse_bare_type();
  while (true) {
    if (handle.release.empty() && accept("free")) {
      handle.release = parse_release();
    } else if (accept("thread_safe")) {
      handle.thread_safe = true;
    } else if (accept("same_thread")) {
      handle.same_thread = true;
    } else {
      break;
    }
  }
  if (handle.thread_safe && handle.same_thread) {
    syntax_error(handle.span, "a handle cannot be both `thread_safe` and `same_thread`",
                 "keep one");
  }
  end_declaration(handle_clauses);
  keep(draft_.handles, std::move(handle));
}

bool Parser::parse_success_clause(Success& success) {
  const Span span = token_.span;
  if ((at("ok") && !success.ok.empty()) || (at("code") && success.code != nullptr) ||
      (at("message") && success.message != nullptr)) {
    syntax_error(span, text("`{}` is given twice", token_.text), "keep one");
  } else if (accept("ok")) {
    expect("(");
    list_until(")", [&] {
      check_room(success.ok.size(), limits::ok_values, "values");
      success.ok.push_back(parse_expression());
    });
    if (success.ok.empty())
      syntax_error(span, "`ok` is empty", "list the values that mean success");
  } else if (accept("code")) {
    success.code = parse_parenthesized();
  } else if (accept("message")) {
    success.message = parse_parenthesized();
  } else if (accept("errno")) {
    success.from_errno = true;
  } else {
    return false;
  }
  return true;
}

void Parser::parse_status() {
  Status status;
  name(status, "the status");
  expect(":");
  status.type = parse_bare_type();
  while (parse_success_clause(status.success)) {
  }
  end_declaration({"ok", "code", "message", "errno"});
  keep(draft_.statuses, std::move(status));
}

void Parser::parse_initializer() {
  Expression* call = parse_expression();
  if (call->kind != ExpressionKind::call) {
    syntax_error(call->span, "`init` takes a call", "write `init library_init()`");
  }
  if (!failed_) draft_.initializers.push_back(call);
}

void Parser::parse_external() {
  Method method;
  method.is_unsafe = accept("unsafe");
  method.is_export = !method.is_unsafe && accept("export");
  if (!method.is_export) expect("extern");
  if (!method.is_unsafe && !method.is_export && accept("var")) return parse_variable();
  if (!accept("fn")) expected("`fn` or `var`", nearest_of({"fn", "var"}));
  parse_function(std::move(method));
}

std::string Parser::parse_symbol() {
  expect("(");
  const Span span = token_.span;
  std::string symbol = expect_string("the symbol's name");
  if (symbol.empty() || symbol.find('\0') != std::string::npos) {
    syntax_error(span, "this is not a symbol's name", "write it as the C library spells it");
  }
  expect(")");
  return symbol;
}

void Parser::parse_variable() {
  Variable variable;
  name(variable, "the variable");
  expect(":");
  variable.type = parse_type();
  variable.symbol = accept("symbol") ? parse_symbol() : variable.name;
  end_declaration({"symbol"});
  keep(draft_.variables, std::move(variable));
}

bool Parser::parse_clause(Method& method) {
  if (at("symbol") && !method.symbol.empty()) {
    syntax_error(token_.span, "`symbol` is given twice", "keep one");
  } else if (accept("symbol")) {
    method.symbol = parse_symbol();
  } else if (accept("requires")) {
    method.requirements.push_back(parse_parenthesized());
  } else if (accept("invalidates")) {
    expect("(");
    list_until(")", [&] { method.invalidates.push_back(parse_anchor()); });
  } else if (accept("blocking")) {
    method.blocking = true;
  } else if (accept("concurrent")) {
    method.concurrent = true;
  } else {
    return parse_success_clause(method.success);
  }
  return true;
}

void Parser::parse_function(Method method) {
  name(method, "the function");
  parse_signature(method);
  while (parse_clause(method)) {
  }
  if (at(":")) expected("`->`", "a result is written `-> type`");
  end_declaration(function_clauses);
  if (method.symbol.empty()) method.symbol = method.name;
  keep(draft_.methods, std::move(method));
}

}  // namespace isthmus::ffi
