#include "readers/perry/platform.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>

namespace isthmus::perry {
namespace {

namespace fs = std::filesystem;

std::string rust_triple(const Target& target) {
  const std::string_view system = target.system == System::gnu_linux ? "unknown-linux-gnu"
                                  : target.system == System::macos   ? "apple-darwin"
                                                                     : "pc-windows-msvc";
  return text("{}-{}", target.cpu == Cpu::x86_64 ? "x86_64" : "aarch64", system);
}

bool has_cargo_manifest(const fs::path& folder) {
  std::error_code ignored;
  return fs::exists(folder / "Cargo.toml", ignored);
}

class PlatformReader {
 public:
  /// `entry` is the target's under `targets`, or else `library` again.
  PlatformReader(const JsonNode& library, const JsonNode& entry, const Target& target,
                 Fields& fields, const fs::path& package)
      : entry_(entry),
        target_(target),
        fields_(fields),
        package_(package),
        lib_(fields.word(entry, "lib")) {
    if (lib_ == nullptr) lib_ = fields.word(library, "name");
    crate_ = find_crate();
  }

  void locate(GuestArchive& guest) {
    const auto add = [&](const fs::path& path) {
      const std::string normal = path.lexically_normal();
      if (std::ranges::count(guest.paths, normal) == 0) guest.paths.push_back(normal);
    };
    if (const JsonNode* prebuilt = fields_.word(entry_, "prebuilt")) {
      add(find_prebuilt(prebuilt->text()));
      guest.if_absent = "the package names it as `prebuilt`, so install the package again";
      if (entry_.member("crate") == nullptr) return;
    }
    for (const fs::path& folder : archive_folders()) {
      for (const std::string& file :
           lib_ != nullptr ? file_names(std::string(lib_->text())) : archives_in(folder))
        add(folder / file);
    }
    guest.if_absent = text("build it with `{}`", cargo_command());

    if (lib_ == nullptr) name_unnamed(guest);
  }

 private:
  /// The documented form names no folder, so the usual places are tried.
  fs::path find_crate() {
    if (const JsonNode* crate = fields_.word(entry_, "crate"))
      return (package_ / crate->text() / "").lexically_normal().parent_path();
    const fs::path native = package_ / "native";
    for (const fs::path& folder : {package_, package_ / (lib_ != nullptr ? lib_->text() : ""),
                                   native / name_of(target_.system), native}) {
      if (has_cargo_manifest(folder)) return folder;
    }
    return package_;
  }

  /// It may lie in another npm package, one for each platform.
  [[nodiscard]] fs::path find_prebuilt(std::string_view path) const {
    std::error_code ignored;
    for (fs::path folder = package_; !fs::exists(package_ / path, ignored);
         folder = folder.parent_path()) {
      if (fs::exists(folder / "node_modules" / path, ignored))
        return folder / "node_modules" / path;
      if (!folder.has_relative_path()) break;
    }
    return package_ / path;
  }

  /// Cargo writes beside the crate, beside its workspace, or where it is told to.
  [[nodiscard]] std::vector<fs::path> archive_folders() const {
    std::vector<fs::path> outputs{crate_ / "target"};
    for (fs::path folder = crate_.parent_path();
         folder.native().starts_with(package_.native()) && folder.has_relative_path();
         folder = folder.parent_path()) {
      if (has_cargo_manifest(folder)) outputs.push_back(folder / "target");
    }
    if (const char* chosen = std::getenv("CARGO_TARGET_DIR");
        chosen != nullptr && *chosen != '\0' && lib_ != nullptr) {
      std::error_code ignored;
      outputs.push_back(fs::absolute(chosen, ignored));
    }
    std::vector<fs::path> folders{package_};
    for (const fs::path& output : outputs) {
      const fs::path own = output / "release";
      const fs::path cross = output / rust_triple(target_) / "release";
      target_ == Target::host() ? folders.insert(folders.end(), {own, cross})
                                : folders.insert(folders.end(), {cross, own});
    }
    return folders;
  }

  [[nodiscard]] std::string_view ending() const {
    return target_.system == System::windows ? ".lib" : ".a";
  }

  [[nodiscard]] std::vector<std::string> file_names(const std::string& lib) const {
    if (lib.ends_with(".a") || lib.ends_with(".lib")) return {lib};
    std::string as_cargo_does = lib;
    std::ranges::replace(as_cargo_does, '-', '_');
    const std::string_view prefix = target_.system == System::windows ? "" : "lib";
    std::vector<std::string> names{text("{}{}{}", prefix, as_cargo_does, ending()),
                                   text("{}{}{}", prefix, lib, ending())};
    if (lib.starts_with("lib")) names.push_back(text("{}{}", lib, ending()));
    return names;
  }

  [[nodiscard]] std::vector<std::string> archives_in(const fs::path& folder) const {
    std::vector<std::string> names;
    std::error_code error;
    for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
      if (entry->path().extension() == ending()) names.push_back(entry->path().filename());
    }
    std::ranges::sort(names);
    return names;
  }

  /// With no name to go by, the library is the only archive that there is.
  void name_unnamed(GuestArchive& guest) const {
    if (guest.paths.empty())
      guest.paths.push_back(crate_ / "target" / "release" / text("*{}", ending()));
    const auto is_namesake = [&](const fs::path& path) {
      return path.filename() == fs::path(guest.paths.front()).filename();
    };
    if (entry_.member("prebuilt") != nullptr || std::ranges::all_of(guest.paths, is_namesake))
      return;
    fields_.diagnostics.error(
        entry_.span(), text("nothing says which is its library: {}", join(guest.paths, " or ")),
        "name it in `lib`");
  }

  std::string cargo_command() {
    std::string command =
        "cargo build --release --manifest-path " + shell_word((crate_ / "Cargo.toml").native());
    std::vector<std::string> features;
    for (const JsonNode* feature : fields_.words(entry_, "cargo_features"))
      features.emplace_back(feature->text());
    if (!features.empty()) command += " --features=" + shell_word(join(features, ","));
    return target_ == Target::host() ? command
                                     : text("{} --target {}", command, rust_triple(target_));
  }

  const JsonNode& entry_;
  const Target& target_;
  Fields& fields_;
  const fs::path& package_;
  const JsonNode* lib_;
  fs::path crate_;
};

void read_dependencies(const JsonNode& entry, Fields& fields, Links& links) {
  const auto plain_words = [&](std::string_view key) {
    std::vector<std::string> values;
    for (const JsonNode* word : fields.words(entry, key)) {
      values.emplace_back(word->text());
      if (!word->text().starts_with('-')) continue;
      fields.diagnostics.error(
          word->span(),
          text("`{}` takes names, and {} is an option", key, string_literal(word->text())),
          "for `-lz`, write `z`; a folder goes in `libDirs`");
    }
    return values;
  };
  for (const std::string& library : plain_words("libs")) links.libraries.push_back({library});
  links.packages = plain_words("pkgConfig");
  for (const JsonNode* folder : fields.words(entry, "libDirs"))
    links.directories.push_back({std::string(folder->text())});
}

}  // namespace

void read_platform(const JsonNode& library, const Target& target, Fields& fields, Links& links) {
  GuestArchive& guest = links.guest.emplace(
      GuestArchive{.symbol_prefixes = {"__wrapper_", ""}, .runtime_prefixes = {"js_", "perry_"}});
  const std::string_view system = name_of(target.system);
  const JsonNode* targets = fields.optional(library, "targets", JsonNode::Kind::object);
  const JsonNode* entry = &library;
  if (targets != nullptr && targets->count() > 0) {
    const std::string exact = text("{}-{}", system, target.cpu == Cpu::x86_64 ? "x64" : "arm64");
    entry = fields.optional(*targets, targets->member(exact) != nullptr ? exact : system,
                            JsonNode::Kind::object);
  }
  if (entry == nullptr) {
    std::vector<std::string> others;
    others.reserve(targets->count());
    for (const JsonNode& other : *targets) others.emplace_back(other.key());
    guest.if_absent = text("the package has no native library for {}; its `targets` are {}", system,
                           join(others, ", "));
  } else if (!fields.flag(*entry, "available", true)) {
    guest.if_absent = text("the package's native library is marked as not available on {}", system);
  } else {
    const fs::path package = links.base;
    PlatformReader(library, *entry, target, fields, package).locate(guest);
    read_dependencies(*entry, fields, links);
  }
}

}  // namespace isthmus::perry
