// libclang's C interface, with owners for what it allocates.
#pragma once

#include <clang-c/Index.h>

#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "readers/header/request.hpp"

namespace isthmus::importer {

using header::Request;
using header::Words;

[[nodiscard]] std::string take(CXString string);
[[nodiscard]] inline std::string name_of(CXCursor cursor) {
  return take(clang_getCursorSpelling(cursor));
}
[[nodiscard]] inline std::string c_spelling(CXType type) {
  return take(clang_getTypeSpelling(type));
}
[[nodiscard]] inline CXType canonical(CXType type) { return clang_getCanonicalType(type); }
[[nodiscard]] std::vector<CXCursor> children_of(CXCursor cursor);
[[nodiscard]] std::vector<CXCursor> children_of(CXCursor cursor, CXCursorKind kind);

/// Without `struct`, attributes and `typeof` around it. A typedef stays.
[[nodiscard]] CXType peeled(CXType type);
[[nodiscard]] bool is_function(CXType type);
[[nodiscard]] bool is_array(CXType type);
[[nodiscard]] bool is_va_list(CXType type);
/// What a pointer, or an array parameter, leads to, with its typedef names; otherwise invalid.
[[nodiscard]] CXType pointee_of(CXType type);

/// Where text stands in a file; for text from a macro, where that macro is used.
struct Position {
  CXFile file = nullptr;
  unsigned line = 0;
  unsigned column = 0;
  unsigned offset = 0;

  [[nodiscard]] static Position of(CXSourceLocation location);
  [[nodiscard]] static Position of(CXCursor cursor) { return of(clang_getCursorLocation(cursor)); }
  /// `file:line:column`.
  [[nodiscard]] std::string spelled() const;
};

struct CursorIdentity {
  std::size_t operator()(CXCursor cursor) const { return clang_hashCursor(cursor); }
  bool operator()(CXCursor one, CXCursor other) const {
    return clang_equalCursors(one, other) != 0;
  }
};

template <typename T>
using CursorMap = std::unordered_map<CXCursor, T, CursorIdentity, CursorIdentity>;

struct Token {
  CXTokenKind kind;
  std::string text;
  CXSourceRange extent;
};

struct Fault {
  Position position;
  bool is_in_source;  ///< And not in a header.
  std::string message;
};

/// C source, compiled as far as its syntax tree.
class Unit {
 public:
  /// It succeeds even if the source has faults.
  [[nodiscard]] static Result<Unit> parse(const std::string& source, const Request& request);

  [[nodiscard]] CXTranslationUnit get() const { return unit_.get(); }
  [[nodiscard]] std::vector<CXCursor> top_level() const;
  [[nodiscard]] std::vector<Fault> faults() const;
  [[nodiscard]] std::vector<Token> tokens(CXSourceRange range) const;
  [[nodiscard]] bool is_source(CXFile file) const { return file != nullptr && file == source_; }

 private:
  std::unique_ptr<void, decltype(&clang_disposeIndex)> index_{nullptr, clang_disposeIndex};
  std::unique_ptr<CXTranslationUnitImpl, decltype(&clang_disposeTranslationUnit)> unit_{
      nullptr, clang_disposeTranslationUnit};
  CXFile source_ = nullptr;
};

}  // namespace isthmus::importer
