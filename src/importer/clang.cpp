#include "importer/clang.hpp"

#include <span>

namespace isthmus::importer {
namespace {

constexpr const char* source_name = "/isthmus-import.c";

std::string clang_triple(const Target& target) {
  const char* cpu = target.cpu == Cpu::x86_64 ? "x86_64" : "aarch64";
  if (target.system == System::windows) return text("{}-pc-windows-msvc", cpu);
  return text("{}-{}", cpu, target.system == System::macos ? "apple-macos11" : "linux-gnu");
}

Words arguments_for(const Request& request) {
  // As a built-in, `strlen` would lose its header's type names.
  Words words{"-xc", "-w", "-fno-builtin", "-fno-spell-checking", "-ferror-limit=0"};
  if (request.target != Target::host()) {
    // So that <stdint.h> serves even without that target's C library.
    words.insert(words.end(), {"--target=" + clang_triple(request.target), "-ffreestanding"});
  }
  words.insert(words.end(), request.compiler_flags.begin(), request.compiler_flags.end());
  if (request.target != Target::host())
    words.insert(words.end(), {"-isystem", ISTHMUS_CLANG_HEADERS});
  return words;
}

}  // namespace

std::string take(CXString string) {
  const char* characters = clang_getCString(string);
  std::string copy = characters != nullptr ? characters : "";
  clang_disposeString(string);
  return copy;
}

std::vector<CXCursor> children_of(CXCursor cursor) {
  std::vector<CXCursor> children;
  const auto add = [](CXCursor child, CXCursor /*parent*/, CXClientData list) {
    static_cast<std::vector<CXCursor>*>(list)->push_back(child);
    return CXChildVisit_Continue;
  };
  clang_visitChildren(cursor, add, &children);
  return children;
}

std::vector<CXCursor> children_of(CXCursor cursor, CXCursorKind kind) {
  std::vector<CXCursor> children = children_of(cursor);
  std::erase_if(children, [&](CXCursor child) { return child.kind != kind; });
  return children;
}

CXType peeled(CXType type) {
  switch (type.kind) {
    case CXType_Elaborated: return peeled(clang_Type_getNamedType(type));
    case CXType_Attributed: return peeled(clang_Type_getModifiedType(type));
    case CXType_Auto:
    case CXType_Unexposed: return canonical(type);
    default: return type;
  }
}

bool is_function(CXType type) {
  const CXTypeKind kind = canonical(type).kind;
  return kind == CXType_FunctionProto || kind == CXType_FunctionNoProto;
}

bool is_array(CXType type) {
  const CXTypeKind kind = canonical(type).kind;
  return kind == CXType_ConstantArray || kind == CXType_IncompleteArray ||
         kind == CXType_VariableArray;
}

bool is_va_list(CXType type) {
  for (type = peeled(type); type.kind == CXType_Typedef;) {
    const CXCursor declaration = clang_getTypeDeclaration(type);
    if (name_of(declaration) == "__builtin_va_list") return true;
    type = peeled(clang_getTypedefDeclUnderlyingType(declaration));
  }
  return false;
}

CXType pointee_of(CXType type) {
  for (type = peeled(type); type.kind == CXType_Typedef;)
    type = peeled(clang_getTypedefDeclUnderlyingType(clang_getTypeDeclaration(type)));
  return is_array(type) ? clang_getArrayElementType(type) : clang_getPointeeType(type);
}

Position Position::of(CXSourceLocation location) {
  Position position;
  clang_getExpansionLocation(location, &position.file, &position.line, &position.column,
                             &position.offset);
  return position;
}

std::string Position::spelled() const {
  return text("{}:{}:{}", take(clang_getFileName(file)), line, column);
}

Result<Unit> Unit::parse(const std::string& source, const Request& request) {
  const Words words = arguments_for(request);
  std::vector<const char*> arguments;
  arguments.reserve(words.size());
  for (const std::string& word : words) arguments.push_back(word.c_str());
  CXUnsavedFile file{source_name, source.data(), source.size()};

  Unit unit;
  unit.index_.reset(clang_createIndex(0, 0));
  CXTranslationUnit parsed = nullptr;
  const CXErrorCode code = clang_parseTranslationUnit2(
      unit.index_.get(), source_name, arguments.data(), static_cast<int>(arguments.size()), &file,
      1, CXTranslationUnit_DetailedPreprocessingRecord | CXTranslationUnit_IncludeAttributedTypes,
      &parsed);
  if (code != CXError_Success) {
    return fail(ErrorKind::declaration, "{}: error: clang cannot start with these options",
                request.includes.front());
  }
  unit.unit_.reset(parsed);
  unit.source_ = clang_getFile(parsed, source_name);
  return unit;
}

std::vector<CXCursor> Unit::top_level() const {
  return children_of(clang_getTranslationUnitCursor(get()));
}

std::vector<Fault> Unit::faults() const {
  std::vector<Fault> found;
  CXDiagnosticSet all = clang_getDiagnosticSetFromTU(get());  // The unit owns it.
  for (unsigned index = 0; index < clang_getNumDiagnosticsInSet(all); ++index) {
    const std::unique_ptr<void, decltype(&clang_disposeDiagnostic)> diagnostic(
        clang_getDiagnosticInSet(all, index), clang_disposeDiagnostic);
    if (clang_getDiagnosticSeverity(diagnostic.get()) < CXDiagnostic_Error) continue;
    const Position position = Position::of(clang_getDiagnosticLocation(diagnostic.get()));
    found.push_back(
        {position, is_source(position.file), take(clang_getDiagnosticSpelling(diagnostic.get()))});
  }
  return found;
}

std::vector<Token> Unit::tokens(CXSourceRange range) const {
  CXToken* first = nullptr;
  unsigned count = 0;
  clang_tokenize(get(), range, &first, &count);
  std::vector<Token> found;
  found.reserve(count);
  for (const CXToken& token : std::span(first, count)) {
    found.push_back({clang_getTokenKind(token), take(clang_getTokenSpelling(get(), token)),
                     clang_getTokenExtent(get(), token)});
  }
  clang_disposeTokens(get(), first, count);
  return found;
}

}  // namespace isthmus::importer
