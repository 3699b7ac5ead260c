#include "importer/sources.hpp"

#include <algorithm>
#include <filesystem>

namespace isthmus::importer {
namespace {

namespace fs = std::filesystem;

fs::path path_of(CXFile file) { return fs::path(take(clang_getFileName(file))).lexically_normal(); }

bool lies_in(const fs::path& file, const fs::path& folder) {
  return file.string().starts_with((folder / "").string());
}

/// Such as /usr/include, where unrelated libraries lie side by side.
bool is_shared_folder(const fs::path& folder) {
  const std::string name = folder.filename();
  return name == "include" || name == "sys" || name.find("-linux-") != std::string::npos;
}

/// The C library keeps the parts of one header in these.
bool is_libc_part(const std::string& name, const fs::path& includer) {
  return name.starts_with("bits/") || name.starts_with("asm/") ||
         name.starts_with("asm-generic/") ||
         (name.starts_with("linux/") && includer.parent_path().filename() == "bits");
}

/// Whether a file that one of the library's headers includes is the library's too.
bool belongs_with(const Unit& unit, CXCursor inclusion) {
  CXFile included = clang_getIncludedFile(inclusion);
  if (clang_Location_isInSystemHeader(clang_getLocation(unit.get(), included, 1, 1)) == 0)
    return true;
  const fs::path file = path_of(included);
  const fs::path includer = path_of(Position::of(inclusion).file);
  const fs::path folder = includer.parent_path();
  if (is_libc_part(name_of(inclusion), includer)) return true;
  // A wrapper, such as the compiler's own `stdint.h`, or `poll.h` for `sys/poll.h`. But a library's
  // own `uv/errno.h` only uses the system's.
  if (file.filename() == includer.filename() &&
      (is_shared_folder(folder) || folder.filename() == file.parent_path().filename()))
    return true;
  if (!lies_in(file, folder)) return false;
  const bool is_quoted = unit.tokens(clang_getCursorExtent(inclusion)).back().text.ends_with('"');
  return is_quoted || !is_shared_folder(folder) || lies_in(file, folder / includer.stem());
}

}  // namespace

Sources::Sources(const Unit& unit) {
  const auto note_route = [](CXFile file, CXSourceLocation* stack, unsigned depth, void* self) {
    Route route;
    while (depth > 0) route.push_back(Position::of(stack[--depth]).offset);
    static_cast<Sources*>(self)->routes_.try_emplace(file, std::move(route));
  };
  clang_getInclusions(unit.get(), note_route, this);

  std::vector<CXCursor> inclusions;
  std::vector<CXCursor> macros;
  std::vector<CXCursor> others;
  for (const CXCursor cursor : unit.top_level()) {
    if (cursor.kind == CXCursor_InclusionDirective) inclusions.push_back(cursor);
    if (cursor.kind == CXCursor_MacroDefinition) macros.push_back(cursor);
    if (clang_isDeclaration(cursor.kind) != 0) others.push_back(cursor);
  }
  find_own(unit, inclusions);

  // Not `std::merge`: a file that is included twice has one route, so neither list is sorted by it.
  auto macro = macros.begin();
  for (const CXCursor cursor : others) {
    const Route route = route_to(cursor);
    while (macro != macros.end() && route_to(*macro) < route) declarations_.push_back(*macro++);
    declarations_.push_back(cursor);
  }
  declarations_.insert(declarations_.end(), macro, macros.end());
  for (const CXCursor cursor : declarations_) orders_.try_emplace(cursor, orders_.size());
}

void Sources::find_own(const Unit& unit, const std::vector<CXCursor>& inclusions) {
  std::unordered_multimap<CXFile, CXCursor> by_includer;
  std::vector<CXFile> pending;
  const auto add = [&](CXCursor inclusion) {
    // Each of a file's names has a `CXFile`, and its places all have that of the first.
    CXFile named = clang_getIncludedFile(inclusion);
    for (CXFile file : {named, Position::of(clang_getLocation(unit.get(), named, 1, 1)).file}) {
      if (file != nullptr && own_.insert(file).second) pending.push_back(file);
    }
  };
  for (const CXCursor inclusion : inclusions) {
    CXFile includer = Position::of(inclusion).file;
    if (clang_getIncludedFile(inclusion) == nullptr) continue;
    by_includer.emplace(includer, inclusion);
    if (unit.is_source(includer)) add(inclusion);
  }
  while (!pending.empty()) {
    const auto [first, last] = by_includer.equal_range(pending.back());
    pending.pop_back();
    for (auto entry = first; entry != last; ++entry) {
      if (belongs_with(unit, entry->second)) add(entry->second);
    }
  }
}

Sources::Route Sources::route_to(CXCursor cursor) const {
  const Position position = Position::of(cursor);
  const auto found = routes_.find(position.file);
  if (found == routes_.end()) return {};
  Route route = found->second;
  route.push_back(position.offset);
  return route;
}

std::size_t Sources::order_of(CXCursor declaration) const {
  for (; clang_isInvalid(declaration.kind) == 0;
       declaration = clang_getCursorLexicalParent(declaration)) {
    if (const auto found = orders_.find(declaration); found != orders_.end()) return found->second;
  }
  return 0;
}

Words Sources::files() const {
  Words paths;
  for (const auto& [file, route] : routes_) {
    if (!route.empty()) paths.push_back(take(clang_getFileName(file)));
  }
  std::ranges::sort(paths);
  return paths;
}

}  // namespace isthmus::importer
