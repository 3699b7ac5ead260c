#include "readers/read.hpp"

#include <algorithm>
#include <filesystem>
#include <map>
#include <vector>

#include "model/limits.hpp"
#include "model/validate.hpp"
#include "readers/ffi/parser.hpp"
#include "readers/header/import.hpp"
#include "readers/header/options.hpp"
#include "readers/json/document.hpp"
#include "readers/locate.hpp"
#include "readers/manifests_in_use.hpp"
#include "readers/osprey/program.hpp"
#include "readers/pack/pack_file.hpp"
#include "readers/perry/package.hpp"
#include "readers/source.hpp"

namespace isthmus {
namespace {

namespace fs = std::filesystem;

bool is_toml(std::string_view path) { return path.ends_with(".toml") || path.ends_with(".TOML"); }

bool has_same_inputs(const Manifest& one, const Manifest& other) {
  return one.source == other.source && one.target == other.target && one.uses == other.uses &&
         one.links.base == other.links.base;
}

/// Reads one file with all that it uses.
class Reader {
 public:
  explicit Reader(const Target& target, ManifestSource read_use = {})
      : target_(target), read_use_(std::move(read_use)) {}

  Result<SharedManifest> read_path(const std::string& path_or_name, const fs::path& base) {
    if (header::is_header(path_or_name)) {
      return fail(ErrorKind::declaration,
                  "a header cannot be used; `isthmus import` makes a `.ffi` file of it");
    }
    auto path = locate(path_or_name, base);
    if (!path) return failure_of(path);

    std::error_code ignored;
    const fs::path file = fs::weakly_canonical(*path, ignored);
    if (const auto found = finished_.find(file); found != finished_.end()) return found->second;
    auto source = read_source_text(path->string());
    if (!source) return failure_of(source);
    if (const auto first = std::ranges::find(underway_, file); first != underway_.end()) {
      if (is_toml(file.native())) {
        return fail(ErrorKind::declaration, "the dependencies form a cycle: {} -> {}",
                    join(std::vector<std::string>(first, underway_.end()), " -> "), file.string());
      }
      return fail(ErrorKind::declaration, "{} uses itself", path->string());
    }
    if (underway_.size() > limits::use_depth) {
      return fail(ErrorKind::declaration, "`use` nests deeper than the limit of {}",
                  limits::use_depth);
    }
    underway_.push_back(file);
    auto manifest = read_source(path->string(), std::move(*source), file);
    underway_.pop_back();
    // A faulty file's faults are shown once, however many ways lead to it.
    finished_.emplace(
        file, manifest ? manifest : fail(ErrorKind::declaration, "{} has faults", path->string()));
    return manifest;
  }

  /// `file` is empty for text that no file holds.
  Result<SharedManifest> read_source(const std::string& name, std::string contents,
                                     const fs::path& file) {
    std::error_code ignored;
    const fs::path folder = file.empty() ? fs::current_path(ignored) : file.parent_path();
    if (is_json(name) && fs::path(name).filename() != "package.json") {
      auto manifest = json::read(name, contents, folder, target_);
      if (!manifest || *manifest != nullptr) return manifest;
    }
    auto draft = std::make_unique<Manifest>();
    draft->name = name;
    draft->target = target_;
    draft->links.base = folder.string();
    draft->links.are_options = header::is_header(name);
    const std::string& source = draft->source = std::move(contents);
    Diagnostics diagnostics(name, source);
    std::string others;  // The text of the further files that go into the draft.
    if (is_json(name)) {
      auto scripts = perry::parse(source, *draft, diagnostics);
      if (!scripts) return failure_of(scripts);
      others = std::move(*scripts);
    } else if (osprey::is_program(name, source)) {
      osprey::parse(source, *draft, diagnostics);
    } else {
      const auto parse = is_toml(name) ? pack_file::parse : ffi::parse;
      parse(source, *draft, diagnostics, [&](const std::string& used) {
        return read_use_ ? read_use_(used) : read_path(used, folder);
      });
    }
    if (file.empty()) return validate(std::move(draft), diagnostics);

    static auto* const by_file = new ManifestsInUse;
    std::string key = file.native() + '\0' + others;
    SharedManifest shared = by_file->find(key);
    if (shared && has_same_inputs(*shared, *draft) && diagnostics.count() == 0) return shared;
    return validate(std::move(draft), diagnostics).map([&](const SharedManifest& manifest) {
      return by_file->add(std::move(key), manifest, [&](const Manifest& earlier) {
        return has_same_inputs(earlier, *manifest);
      });
    });
  }

 private:
  Target target_;
  ManifestSource read_use_;
  std::vector<fs::path> underway_;
  std::map<fs::path, Result<SharedManifest>> finished_;
};

}  // namespace

Result<SharedManifest> read_manifest(const std::string& path_or_name, const Target& target,
                                     const header::Options& options) {
  if (!header::is_header(path_or_name)) return Reader(target).read_path(path_or_name, {});
  auto file = header::import_file(
      {.headers = {path_or_name}, .options = options, .target = target, .is_for_load = true});
  if (!file) return failure_of(file);
  auto manifest = Reader(target).read_source(path_or_name, std::move(file->text), {});
  if (manifest) return manifest;
  return fail(ErrorKind::declaration,
              "{}: error: the language cannot hold all of it; leave this out with the `exclude` "
              "option. The lines are those of its import:\n{}",
              path_or_name, manifest.error().message);
}

Result<SharedManifest> read_declarations(std::string_view source, const Target& target,
                                         const ManifestSource& read_use) {
  if (source.size() > limits::file_size) {
    return fail(ErrorKind::declaration, "the declarations are larger than the limit of {} bytes",
                limits::file_size);
  }
  const std::string name = "<declarations>";
  return as_source_text(name, std::string(source)).and_then([&](std::string checked) {
    return Reader(target, read_use).read_source(name, std::move(checked), {});
  });
}

}  // namespace isthmus
