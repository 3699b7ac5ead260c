#include "importer/importer.hpp"

#include <algorithm>
#include <map>

#include "importer/functions.hpp"
#include "importer/macros.hpp"
#include "importer/shims.hpp"

namespace isthmus::importer {
namespace {

using header::Imported;

class Walk {
 public:
  /// `source` is what `unit` was compiled from.
  Walk(const Request& request, const Unit& unit, const std::string& source)
      : options_(request.options),
        source_(source),
        context_(request, unit),
        macros_(unit, context_.sources.declarations()),
        types_(context_) {}

  Result<Imported> run() {
    if (auto shallow = check_typedef_chains(context_.sources.declarations()); !shallow)
      return failure_of(shallow);
    for (const CXCursor cursor : context_.sources.declarations()) survey(cursor);
    if (auto matched = check_only(); !matched) return failure_of(matched);
    if (auto ran = macros_.evaluate(macro_names_, source_, context_.request); !ran)
      return failure_of(ran);
    std::erase_if(chosen_, [&](CXCursor cursor) {
      return cursor.kind == CXCursor_MacroDefinition && !macros_.is_last_definition(cursor);
    });
    if (auto known = check_typed_macros(); !known) return failure_of(known);
    // Before any type asks for a name.
    for (const CXCursor cursor : chosen_) reserve_name(cursor);
    for (const CXCursor cursor : chosen_) take(cursor);
    Functions(context_, types_, last_declarations_).write(functions_, imported_);
    types_.finish();
    context_.listing.write(imported_);
    imported_.files = context_.sources.files();
    return std::move(imported_);
  }

 private:
  bool is_chosen(CXCursor cursor, const std::string& name) const {
    if (context_.request.is_survey) {
      CXFile file = Position::of(cursor).file;
      return file != nullptr && !context_.unit.is_source(file);
    }
    // The system's own workings, such as `__WORDSIZE`. A function may be the only way to something.
    const bool is_private = name.starts_with("__") && cursor.kind != CXCursor_FunctionDecl &&
                            clang_Location_isInSystemHeader(clang_getCursorLocation(cursor)) != 0;
    return context_.sources.is_own(cursor) && !is_private && !matches_any(options_.exclude, name) &&
           (options_.only.empty() || matches_any(options_.only, name));
  }

  void note_matches(CXCursor cursor, const std::string& name) {
    for (const std::string& pattern : options_.only) {
      if (name.empty() || !matches_any({pattern}, name)) continue;
      const auto [match, is_first] = matches_.try_emplace(pattern, cursor);
      if (!is_first && context_.sources.is_own(cursor)) match->second = cursor;
    }
  }

  /// A pattern that takes nothing is a mistake, which would otherwise show only as a missing name.
  Result<> check_only() {
    for (const std::string& pattern : options_.only) {
      std::string help =
          "a pattern matches a whole C name, with its prefix; `*` stands for any text";
      if (const auto match = matches_.find(pattern); match != matches_.end()) {
        const std::string name = name_of(match->second);
        if (context_.sources.is_own(match->second) || typed_macros_.contains(name)) continue;
        if (CXFile file = Position::of(match->second).file)
          help = text("`{}` belongs to {}; import that header", name,
                      importer::take(clang_getFileName(file)));
      }
      return fail(ErrorKind::value,
                  "{}: error: nothing that it declares matches {}, of {}\nhelp: {}",
                  context_.request.includes.front(), string_literal(pattern),
                  context_.request.option("only"), help);
    }
    return {};
  }

  void survey(CXCursor cursor) {
    const std::string name = name_of(cursor);
    note_matches(cursor, name);
    if (cursor.kind == CXCursor_MacroDefinition) return survey_macro(cursor, name);
    if (cursor.kind == CXCursor_FunctionDecl || cursor.kind == CXCursor_VarDecl) {
      CXCursor& last = last_declarations_.try_emplace(name, cursor).first->second;
      if (clang_equalCursors(clang_getCanonicalCursor(last), clang_getCanonicalCursor(cursor)) == 0)
        overloaded_.insert(name);
      last = cursor;
    }
    if (cursor.kind == CXCursor_EnumConstantDecl) enumerators_.emplace(name, cursor);
    if (name.starts_with(shim_prefix) && context_.unit.is_source(Position::of(cursor).file))
      typed_macros_.emplace(name.substr(shim_prefix.size()), cursor);
    if (is_chosen(cursor, name) && seen_.emplace(clang_getCanonicalCursor(cursor), true).second)
      chosen_.push_back(cursor);
    if (!is_tag(cursor)) return;
    // C puts a nested type, and every enumerator, in the file's scope.
    for (const CXCursor child : children_of(cursor)) {
      if (is_tag(child) || child.kind == CXCursor_EnumConstantDecl) survey(child);
    }
  }

  void survey_macro(CXCursor cursor, const std::string& name) {
    if (!macros_.is_last_definition(cursor) || !is_chosen(cursor, name) ||
        macros_.body_of(name).empty()) {
      return;
    }
    chosen_.push_back(cursor);
    if (clang_Cursor_isMacroFunctionLike(cursor) == 0 && is_usable_name(name))
      macro_names_.push_back(name);
  }

  static bool is_tag(CXCursor cursor) {
    return cursor.kind == CXCursor_StructDecl || cursor.kind == CXCursor_UnionDecl ||
           cursor.kind == CXCursor_EnumDecl;
  }

  /// A macro that the user has given a type is taken wherever it is defined.
  Result<> check_typed_macros() {
    for (const auto& [name, shim] : typed_macros_) {
      const CXCursor macro = macros_.named(name);
      if (clang_Cursor_isNull(macro) != 0 || shim.kind != CXCursor_FunctionDecl)
        return fail(ErrorKind::value, "the header defines no macro `{}`", name);
      if (!is_chosen(macro, name) || macros_.body_of(name).empty()) chosen_.push_back(macro);
    }
    return {};
  }

  bool is_constant_macro(CXCursor macro, const std::string& name) const {
    return clang_Cursor_isMacroFunctionLike(macro) == 0 && !typed_macros_.contains(name) &&
           macros_.value_of(name);
  }

  void reserve_name(CXCursor cursor) {
    const std::string name = name_of(cursor);
    if (!is_usable_name(name)) return;
    if (cursor.kind == CXCursor_FunctionDecl) context_.names.function(name);
    if (cursor.kind == CXCursor_VarDecl || cursor.kind == CXCursor_EnumConstantDecl)
      context_.names.value(name);
    if (cursor.kind != CXCursor_MacroDefinition || !is_constant_macro(cursor, name)) return;
    context_.names.value(name);
    const auto member = enumerators_.find(name);
    if (member != enumerators_.end() &&
        value_of_enumerator(member->second) != *macros_.value_of(name)) {
      context_.hidden_enumerators.insert(name);
    }
  }

  void take(CXCursor cursor) {
    const std::string name = name_of(cursor);
    if (is_tag(cursor) || cursor.kind == CXCursor_TypedefDecl) return take_type(cursor);
    if (name.empty()) return;  // An assertion, or a stray semicolon.
    if (!is_usable_name(name)) return context_.skip(cursor, "the language cannot have this name");
    switch (cursor.kind) {
      case CXCursor_MacroDefinition: return take_macro(cursor, name);
      case CXCursor_FunctionDecl: return take_function(cursor, name, called_as(name));
      case CXCursor_VarDecl: return take_variable(cursor, name);
      case CXCursor_EnumConstantDecl: return take_enumerator(cursor, name);
      default: return;
    }
  }

  void take_type(CXCursor cursor) {
    if (is_tag(cursor) && is_unnamed(cursor)) return;
    const auto spelled = types_.spell(clang_getCursorType(cursor), cursor);
    if (!spelled) context_.skip(cursor, spelled.error().message);
  }

  void add_constant(CXCursor cursor, const std::string& name, const std::string& value) {
    if (values_.insert(name).second)
      context_.add(cursor, text("const {} = {}", context_.names.value(name), value));
  }

  void take_enumerator(CXCursor cursor, const std::string& name) {
    const CXCursor enumeration = clang_getCursorSemanticParent(cursor);
    if (!is_unnamed(enumeration)) return take_type(enumeration);
    if (!context_.hidden_enumerators.contains(name))
      add_constant(cursor, name, value_of_enumerator(cursor));
  }

  void take_macro(CXCursor cursor, const std::string& name) {
    const bool is_function_like = clang_Cursor_isMacroFunctionLike(cursor) != 0;
    if (const auto typed = typed_macros_.find(name); typed != typed_macros_.end())
      return take_shim(cursor, name, typed->second, is_function_like || names_function(name));
    // As in `#define stdin stdin`, or a macro that is a faster form of a function.
    if (last_declarations_.contains(name)) return;
    if (is_function_like)
      return context_.skip(cursor, text("it is a function-like macro; {} gives it types",
                                        context_.request.option("macro")));
    if (const auto& value = macros_.value_of(name); !value) {
      if (!names_function(name)) return context_.skip(cursor, value.error().message);
      return take_function(cursor, name, last_declarations_.at(macros_.name_behind(name)));
    }
    const auto member = enumerators_.find(name);
    if (member != enumerators_.end() && !context_.hidden_enumerators.contains(name))
      return take_enumerator(member->second, name);
    add_constant(cursor, name, macros_.as_written(name));
  }

  /// As `#define gzopen gzopen64` does.
  bool names_function(const std::string& macro) {
    const auto found = last_declarations_.find(macros_.name_behind(macro));
    return found != last_declarations_.end() && found->second.kind == CXCursor_FunctionDecl;
  }

  /// The function that C calls by this name, which a macro may have given to another.
  CXCursor called_as(const std::string& name) {
    const CXCursor macro = macros_.named(name);
    const bool is_renamed = !context_.request.is_survey && clang_Cursor_isNull(macro) == 0 &&
                            clang_Cursor_isMacroFunctionLike(macro) == 0 && names_function(name);
    return last_declarations_.at(is_renamed ? macros_.name_behind(name) : name);
  }

  /// Compilers know these by their names.
  static bool returns_twice(std::string_view name) {
    name.remove_prefix(std::min(name.find_first_not_of('_'), name.size()));
    return name == "vfork" || name == "setjmp" || name == "sigsetjmp" || name == "getcontext";
  }

  void take_function(CXCursor place, const std::string& name, CXCursor declaration) {
    if (typed_macros_.contains(name)) return;
    if (overloaded_.contains(name)) return context_.skip(place, "several functions have this name");
    if (returns_twice(name) && !context_.request.is_survey)
      return context_.skip(place, "it returns twice, which no script's call can");
    const bool is_static = clang_getCursorLinkage(declaration) == CXLinkage_Internal;
    const bool has_body = clang_Cursor_isNull(clang_getCursorDefinition(declaration)) == 0;
    if (options_.shims && has_body &&
        (is_static || clang_Cursor_isFunctionInlined(declaration) != 0)) {
      return take_shim(place, name, declaration, true);
    }
    if (is_static && !context_.request.is_survey)
      return context_.skip(place, has_body ? text("it has no symbol; {} compiles one",
                                                  context_.request.option("shims"))
                                           : "it is `static`, and has no body");
    functions_.push_back(
        {place, declaration, name, symbol_of(declaration, context_.request.target)});
  }

  void take_shim(CXCursor place, const std::string& name, CXCursor declaration, bool is_called) {
    const auto shim = types_.check_callable(clang_getCursorType(declaration)).and_then([&](auto) {
      return define_shim(name, declaration, is_called);
    });
    if (!shim) return context_.skip(place, shim.error().message);
    imported_.shim_source += *shim;
    functions_.push_back({place, declaration, name, std::string(shim_prefix) + name});
  }

  void take_variable(CXCursor place, const std::string& name) {
    const CXCursor variable = last_declarations_.at(name);
    const CXType type = clang_getCursorType(variable);
    if (clang_getCursorLinkage(variable) == CXLinkage_Internal) {
      const auto value = constant_value(variable);
      if (value && clang_isConstQualifiedType(canonical(type)) != 0)
        return add_constant(place, name, *value);
      return context_.skip(place, "it is `static`, and not a constant number or text");
    }
    if (clang_Type_getSizeOf(type) < 0 || !context_.layouts.storage_of(type))
      return context_.skip(place, text("the size of `{}` is not known", c_spelling(type)));
    const auto spelled = types_.spell(type, variable);
    if (!spelled) return context_.skip(place, spelled.error().message);
    const std::string& own = context_.names.value(name);
    const std::string symbol = symbol_of(variable, context_.request.target);
    context_.add(place, text("extern var {}: {}{}", own, spelled->or_null(),
                             symbol == own ? "" : text(" symbol({})", importer::quoted(symbol))));
  }

  const header::Options& options_;
  const std::string& source_;
  Context context_;
  Macros macros_;
  Types types_;
  Imported imported_;

  std::vector<CXCursor> chosen_;
  CursorMap<bool> seen_;
  std::map<std::string, CXCursor> matches_;  ///< One for each `only`; the library's own, if any is.
  Words macro_names_;                        ///< Of the chosen ones that may be constants.
  std::unordered_map<std::string, CXCursor> last_declarations_;  ///< Of functions and variables.
  std::unordered_map<std::string, CXCursor> enumerators_;
  std::map<std::string, CXCursor> typed_macros_;  ///< Each one's shim.
  std::unordered_set<std::string> values_;        ///< The constants that have been written.
  std::unordered_set<std::string> overloaded_;    ///< By clang's `overloadable`.
  std::vector<Function> functions_;
};

Result<std::string> include_lines(const Request& request) {
  std::string lines;
  for (const std::string& header : request.includes) {
    const bool is_path = header.starts_with('/');
    if (header.find_first_of(is_path ? "\"\r\n" : ">\r\n") != std::string::npos)
      return fail(ErrorKind::value, "C cannot include {}; rename it", string_literal(header));
    lines += is_path ? text("#include \"{}\"\n", header) : text("#include <{}>\n", header);
  }
  return lines;
}

/// clang's messages, with their places. Our own source has a line for each header and macro.
Result<> check_compiles(const Unit& unit, const Request& request, std::size_t prelude_lines) {
  constexpr std::size_t most_shown = 20;
  Words shown;
  for (const auto& [position, is_in_source, message] : unit.faults()) {
    std::string place = position.spelled();
    std::string help;
    if (is_in_source || position.file == nullptr) {
      const std::size_t line = is_in_source ? position.line - prelude_lines - 1 : 0;
      const std::size_t headers = request.includes.size();
      const bool is_macro = line >= headers && line - headers < request.options.macros.size();
      place = is_macro ? text("`{}`", request.options.macros[line - headers])
                       : request.includes[std::min(line, headers - 1)];
    }
    if (message.ends_with("file not found"))
      help = text("\nhelp: install its development package, or name its folder with {}",
                  request.is_for_load ? "the `include` option" : "-I or --pkg-config");
    if (shown.size() < most_shown) shown.push_back(text("{}: error: {}{}", place, message, help));
  }
  if (shown.empty()) return {};
  return fail(ErrorKind::declaration, "{}", join(shown, "\n"));
}

}  // namespace

Result<Imported> import_headers(const Request& request) {
  auto includes = include_lines(request);
  if (!includes) return failure_of(includes);
  const std::string prelude = attribute_prelude();
  std::string source = prelude + *includes;
  for (const std::string& prototype : request.options.macros) {
    auto line = declare_macro_shim(prototype);
    if (!line) return failure_of(line);
    source += *line;
  }
  auto unit = Unit::parse(source, request);
  if (!unit) return failure_of(unit);
  if (auto sound = check_compiles(*unit, request, std::ranges::count(prelude, '\n')); !sound)
    return failure_of(sound);
  auto imported = Walk(request, *unit, source).run();
  if (imported && !imported->shim_source.empty())
    imported->shim_source.insert(0, std::string(shim_prelude()) + *includes);
  return imported;
}

}  // namespace isthmus::importer
