#include "importer/macros.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <unordered_set>

#include "importer/listing.hpp"
#include "model/limits.hpp"
#include "support/unicode.hpp"

namespace isthmus::importer {
namespace {

constexpr std::string_view probe_prefix = "isthmus_probe_";

Failure not_constant() { return fail(ErrorKind::unsupported, "it is not a constant"); }

/// These would derail the probes that follow, or differ from one import to the next.
bool spoils_probe(std::string_view token) {
  static constexpr auto tokens = std::to_array<std::string_view>(
      {"{", "}", ";", "<%", "%>", "__BASE_FILE__", "__COUNTER__", "__DATE__", "__FILE__",
       "__FILE_NAME__", "__FUNCTION__", "__INCLUDE_LEVEL__", "__LINE__", "__PRETTY_FUNCTION__",
       "__TIME__", "__TIMESTAMP__", "__func__"});
  return std::ranges::find(tokens, token) != tokens.end();
}

bool is_balanced(const std::vector<Token>& tokens) {
  std::string open;
  for (const Token& token : tokens) {
    if (token.text == "(" || token.text == "[") open += token.text == "(" ? ')' : ']';
    if (token.text != ")" && token.text != "]") continue;
    if (!open.ends_with(token.text)) return false;
    open.pop_back();
  }
  return open.empty();
}

/// clang spells a literal with one-letter escapes and three octal digits.
std::string bytes_of_literal(std::string_view inside) {
  constexpr std::string_view letters = "abfnrtv";
  constexpr std::string_view meanings = "\a\b\f\n\r\t\v";
  std::string bytes;
  for (const char* at = inside.begin(); at < inside.end(); ++at) {
    auto byte = static_cast<unsigned char>(*at);
    if (*at == '\\') {
      const std::size_t letter = letters.find(*++at);
      byte = letter != std::string_view::npos ? meanings[letter] : *at;
      if (*at >= '0' && *at <= '7') at = std::from_chars(at, at + 3, byte, 8).ptr - 1;
    }
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

Result<std::string> text_value(CXCursor literal) {
  std::string spelled = name_of(literal);
  if (spelled.starts_with("u8")) spelled.erase(0, 2);
  if (!spelled.starts_with('"')) return fail(ErrorKind::unsupported, "it is wide text");
  const std::string bytes = bytes_of_literal({spelled.data() + 1, spelled.size() - 2});
  if (find_invalid_utf8(bytes)) return fail(ErrorKind::unsupported, "its text is not UTF-8");
  return importer::quoted(bytes);
}

std::string real_literal(double value) {
  if (std::isnan(value)) return "0.0 / 0.0";
  if (std::isinf(value)) return value < 0 ? "-1.0 / 0.0" : "1.0 / 0.0";
  const std::string digits = text("{}", value);
  return digits.find_first_of(".e") == std::string::npos ? digits + ".0" : digits;
}

Result<std::string> number_value(CXCursor expression) {
  const std::unique_ptr<void, decltype(&clang_EvalResult_dispose)> result(
      clang_Cursor_Evaluate(expression), clang_EvalResult_dispose);
  const CXEvalResultKind kind = result ? clang_EvalResult_getKind(result.get()) : CXEval_UnExposed;
  const bool is_wide = clang_Type_getSizeOf(clang_getCursorType(expression)) > 8;
  if (kind == CXEval_Float) {
    const double value = clang_EvalResult_getAsDouble(result.get());
    if (!is_wide || std::isnormal(value) || std::isnan(value)) return real_literal(value);
    return fail(ErrorKind::unsupported, "it may not fit in an `f64`");
  }
  if (kind != CXEval_Int) return not_constant();
  if (is_wide) return fail(ErrorKind::unsupported, "it has more than 64 bits");
  return clang_EvalResult_isUnsignedInt(result.get()) != 0
             ? text("{}", clang_EvalResult_getAsUnsigned(result.get()))
             : text("{}", clang_EvalResult_getAsLongLong(result.get()));
}

/// Text, or an integer that is cast to a pointer, lies under parentheses and casts.
Result<std::string> pointer_value(CXCursor expression) {
  while (pointee_of(clang_getCursorType(expression)).kind != CXType_Invalid) {
    if (expression.kind == CXCursor_StringLiteral) return text_value(expression);
    const std::vector<CXCursor> inner = children_of(expression);
    const bool is_wrapper = expression.kind == CXCursor_ParenExpr ||
                            expression.kind == CXCursor_CStyleCastExpr ||
                            (expression.kind == CXCursor_UnexposedExpr && inner.size() == 1);
    if (!is_wrapper || inner.empty()) return not_constant();
    expression = inner.back();
  }
  return number_value(expression).map([](const std::string& address) {
    return address == "0" ? "null" : address;
  });
}

/// Empty unless the variable is set to a function, perhaps in parentheses.
std::string function_in(CXCursor variable) {
  CXCursor value = clang_Cursor_getVarDeclInitializer(variable);
  while (value.kind == CXCursor_UnexposedExpr || value.kind == CXCursor_ParenExpr) {
    const std::vector<CXCursor> inner = children_of(value);
    if (inner.size() != 1) return "";
    value = inner[0];
  }
  const bool is_named = value.kind == CXCursor_DeclRefExpr &&
                        clang_getCursorReferenced(value).kind == CXCursor_FunctionDecl;
  return is_named ? name_of(value) : "";
}

}  // namespace

Result<std::string> constant_value(CXCursor variable) {
  const CXCursor value = clang_Cursor_getVarDeclInitializer(variable);
  if (clang_Cursor_isNull(value) != 0) return not_constant();
  const bool is_pointer = pointee_of(clang_getCursorType(variable)).kind != CXType_Invalid;
  return is_pointer ? pointer_value(value) : number_value(value);
}

Macros::Macros(const Unit& unit, const std::vector<CXCursor>& declarations) : unit_(unit) {
  for (const CXCursor cursor : declarations) {
    if (cursor.kind == CXCursor_MacroDefinition) macros_[name_of(cursor)] = {cursor};
  }
}

CXCursor Macros::named(const std::string& name) const {
  const auto found = macros_.find(name);
  return found != macros_.end() ? found->second.definition : clang_getNullCursor();
}

bool Macros::is_last_definition(CXCursor macro) const {
  return clang_equalCursors(named(name_of(macro)), macro) != 0;
}

const std::vector<Token>& Macros::body_of(const std::string& name) {
  Macro& macro = macros_.at(name);
  if (macro.body) return *macro.body;
  std::vector<Token> tokens = unit_.tokens(clang_getCursorExtent(macro.definition));
  if (!tokens.empty()) tokens.erase(tokens.begin());
  std::erase_if(tokens, [](const Token& token) { return token.kind == CXToken_Comment; });
  // A token that starts a continued line is spelled with that line's break.
  for (Token& token : tokens) token.text.erase(0, token.text.find_first_not_of("\\\r\n"));
  return macro.body.emplace(std::move(tokens));
}

Macros::Expansion Macros::expansion_of(const std::string& name) {
  const auto found = macros_.find(name);
  if (found == macros_.end()) return {.can_be_tried = !spoils_probe(name)};
  std::optional<Expansion>& known = found->second.expansion;
  if (known) return *known;
  known = Expansion{};  // A macro's own name is not expanded again.
  const std::vector<Token>& body = body_of(name);
  Expansion whole{.can_be_tried = is_balanced(body), .tokens = 0};
  for (const Token& token : body) {
    const Expansion part = expansion_of(token.text);
    whole.can_be_tried &= part.can_be_tried;
    whole.tokens = std::min(whole.tokens + part.tokens, limits::macro_tokens + 1);
    whole.depth = std::max(whole.depth, part.depth + 1);
  }
  // One that comes to nothing still takes a step to expand.
  whole.tokens = std::max<std::uint64_t>(whole.tokens, 1);
  return known.emplace(whole);
}

Result<> Macros::evaluate(const Words& names, std::string source, const Request& request) {
  for (const std::string& name : names) {
    const Expansion expansion = expansion_of(name);
    Result<std::string>& value = values_.emplace(name, not_constant()).first->second;
    source += text("#ifndef {1}\ntypedef int {0}{1};\n", probe_prefix, name);
    if (expansion.tokens > limits::macro_tokens) {
      value = fail(ErrorKind::unsupported, "it expands past the limit of {} tokens",
                   limits::macro_tokens);
    } else if (expansion.depth > limits::definition_depth) {
      value = fail(ErrorKind::unsupported, "its macros nest deeper than the limit of {}",
                   limits::definition_depth);
    } else if (expansion.can_be_tried) {
      source += text("#else\n__auto_type {0}{1} = {1};\n", probe_prefix, name);
    }
    source += "#endif\n";
  }
  if (names.empty()) return {};
  auto probed = Unit::parse(source, request);
  if (!probed) return failure_of(probed);
  std::unordered_set<unsigned> faulty_lines;
  for (const Fault& fault : probed->faults()) faulty_lines.insert(fault.position.line);
  for (const CXCursor cursor : probed->top_level()) {
    const std::string probe = clang_isDeclaration(cursor.kind) != 0 ? name_of(cursor) : "";
    if (!probe.starts_with(probe_prefix)) continue;
    const std::string name = probe.substr(probe_prefix.size());
    if (cursor.kind == CXCursor_TypedefDecl) {
      macros_.erase(name);  // The header has undefined it again.
    } else if (!faulty_lines.contains(Position::of(cursor).line)) {
      values_.insert_or_assign(name, constant_value(cursor));
      macros_.at(name).function = function_in(cursor);
    }
  }
  return {};
}

std::string Macros::name_behind(const std::string& name) {
  if (const std::string& function = macros_.at(name).function; !function.empty()) return function;
  const std::vector<Token>& body = body_of(name);
  return body.size() == 1 ? body[0].text : "";
}

std::string Macros::as_written(const std::string& name) {
  const std::string_view value = *value_of(name);
  std::uint64_t number = 0;
  if (std::from_chars(value.begin(), value.end(), number).ptr != value.end() || number < 8)
    return std::string(value);
  for (const Token& token : body_of(name)) {
    if (token.text.starts_with("0x") || token.text.starts_with("0X")) return text("{:#x}", number);
    if (token.text.size() > 2 && token.text[0] == '0' && std::isdigit(token.text[1]) != 0)
      return text("0o{:o}", number);
  }
  return std::string(value);
}

}  // namespace isthmus::importer
