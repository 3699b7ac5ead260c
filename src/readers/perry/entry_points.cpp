#include "readers/perry/entry_points.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <vector>

#include "readers/source.hpp"

namespace isthmus::perry {
namespace {

namespace fs = std::filesystem;

constexpr auto script_endings = std::to_array<std::string_view>({".ts", ".tsx", ".mts", ".cts"});
constexpr auto compiled_endings = std::to_array<std::string_view>({".js", ".jsx", ".mjs", ".cjs"});

/// What TypeScript would try for an import of `path`, which may name what it compiles to.
std::vector<fs::path> script_candidates(fs::path path) {
  const std::string ending = path.extension();
  if (std::ranges::count(script_endings, ending) != 0) return {path};
  if (std::ranges::count(compiled_endings, ending) != 0) path.replace_extension();
  std::vector<fs::path> candidates;
  for (const fs::path& stem : {path, path / "index"}) {
    for (const std::string_view each : script_endings) {
      candidates.emplace_back(text("{}{}", stem.native(), each));
      candidates.emplace_back(text("{}.d{}", stem.native(), each));
    }
  }
  return candidates;
}

class ScriptFinder {
 public:
  explicit ScriptFinder(const fs::path& folder) : folder_(folder) {}

  /// The files that it means, each by the name under which it is read.
  std::vector<std::string> add(const fs::path& path) {
    std::vector<std::string> found;
    if (path.native().find('\0') != std::string::npos) return found;
    for (const fs::path& file : script_candidates(path.lexically_normal())) {
      std::error_code error;
      if (!fs::is_regular_file(file, error)) continue;
      const auto [seen, is_new] =
          seen_.emplace(fs::canonical(file, error), file.lexically_normal());
      if (is_new) files.push_back(seen->second);
      found.push_back(seen->second);
    }
    return found;
  }

  /// Under `exports`, entry points nest in conditions and lists.
  void add_entry_points(const JsonNode& value, Diagnostics& diagnostics) {
    for (const JsonNode& item : value) add_entry_points(item, diagnostics);
    if (value.kind() != JsonNode::Kind::string || value.text().find('*') != std::string::npos)
      return;
    const fs::path path = folder_ / value.text();
    if (std::error_code ignored; !add(path).empty() || fs::exists(path, ignored)) return;
    if (!missing_.insert(path.lexically_normal()).second) return;
    diagnostics.warn(value.span(), text("there is no {}, so its declarations are not read",
                                        path.lexically_normal().native()));
  }

  /// What lies outside is another package's, with a native library of its own.
  void add_imports(Script& script) {
    for (const std::string_view imported : script.imports) {
      const fs::path path = fs::path(script.name).parent_path() / imported;
      const fs::path inside =
          path.lexically_normal().lexically_relative(folder_.lexically_normal());
      if (!inside.empty() && *inside.begin() != "..") script.imported_files[imported] = add(path);
    }
  }

  std::vector<fs::path> files;

 private:
  const fs::path& folder_;
  std::map<fs::path, fs::path> seen_;
  std::set<fs::path> missing_;
};

}  // namespace

Result<> read_scripts(const JsonNode& package, const fs::path& folder, Diagnostics& diagnostics,
                      std::deque<Script>& scripts) {
  ScriptFinder finder(folder);
  for (const std::string_view key : {"main", "module", "types", "typings", "exports"}) {
    if (const JsonNode* entry = package.member(key)) finder.add_entry_points(*entry, diagnostics);
  }
  if (finder.files.empty() && finder.add(folder / "index").empty())
    finder.add(folder / "src" / "index");
  while (scripts.size() < finder.files.size()) {
    const std::string file = finder.files[scripts.size()];
    auto source = read_source_text(file);
    if (!source) return failure_of(source);
    finder.add_imports(scripts.emplace_back(file, std::move(*source)));
  }
  return {};
}

}  // namespace isthmus::perry
