#include "writers/sdk/bundle.hpp"

#include <algorithm>
#include <filesystem>

#include "link/guest.hpp"
#include "link/library_file.hpp"
#include "link/search.hpp"
#include "model/used.hpp"
#include "support/file.hpp"
#include "writers/manifest_json.hpp"

namespace isthmus::sdk {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t largest_library = std::size_t{4} << 30;

/// `z`, for `z`, `lib/libz.so.1`, `libz.1.dylib` and `z.dll` alike.
std::string library_stem(const fs::path& file) {
  const std::string name = file.filename().string();
  const std::string stem = name.substr(0, name.find('.'));
  return stem.starts_with("lib") && stem != name ? stem.substr(3) : stem;
}

/// By the first bytes. An archive, or a universal binary, does not tell its CPU there.
bool is_built_for(const Target& target, std::string_view bytes) {
  const bool is_arm = target.cpu == Cpu::aarch64;
  if (bytes.starts_with("!<arch>\n")) return true;
  if (bytes.size() < 20) return false;
  switch (target.system) {
    case System::gnu_linux:
      return bytes.starts_with("\177ELF") && bytes[18] == (is_arm ? '\xB7' : '\x3E');
    case System::macos:
      return bytes.starts_with("\xCA\xFE\xBA\xBE") ||
             bytes.starts_with(is_arm ? "\xCF\xFA\xED\xFE\x0C" : "\xCF\xFA\xED\xFE\x07");
    case System::windows: return bytes.starts_with("MZ");
  }
  return false;
}

/// An omitted function stays in the manifest if a declaration there still names it.
std::unordered_set<const Method*> removable(const Sdk& sdk, const Manifest& manifest) {
  std::unordered_set<std::string_view> named;
  for (const Expression& node : manifest.expressions) {
    if (node.callee != nullptr) named.insert(node.callee->name);
  }
  for (const Handle& handle : manifest.handles) named.insert(handle.release);
  for (const Method& method : manifest.methods) {
    named.insert(method.result.release);
    for (const Parameter& parameter : method.parameters) named.insert(parameter.release);
  }
  std::unordered_set<const Method*> methods;
  for (const Method& method : manifest.methods) {
    if (sdk.omitted.contains(&method) && !named.contains(method.name)) methods.insert(&method);
  }
  return methods;
}

class Bundler {
 public:
  Bundler(const Target& target, std::vector<std::string> given)
      : target_(target), given_(std::move(given)) {}

  /// Links that hold wherever the package lies. The outermost file's come last.
  Result<Links> relink(const Links& links, bool is_outermost) {
    Links moved{.packages = links.packages, .guest = links.guest, .pack = links.pack};
    std::vector<fs::path> folders;
    for (const LinkDirective& directory : applying(links.directories)) {
      if (fs::path(directory.value).is_absolute()) {
        moved.directories.push_back(directory);
      } else {
        folders.push_back(fs::path(links.base) / directory.value);
      }
    }
    moved.libraries = applying(links.libraries);
    const bool is_sole = is_outermost && moved.libraries.size() + (links.guest ? 1 : 0) == 1;
    for (LinkDirective& library : moved.libraries) {
      fs::path file = take_given(library.value);
      if (file.empty()) file = find_local(library.value, links.base, folders, is_sole);
      if (auto added = file.empty() ? Result<>() : add(file, library.value); !added)
        return failure_of(added);
    }
    Result<> added = moved.guest ? add_guest(*moved.guest) : Result<>();
    if (added && is_outermost) added = add_dependencies(moved);
    return added ? Result<Links>(std::move(moved)) : failure_of(added);
  }

  Bundle made;

 private:
  [[nodiscard]] std::vector<LinkDirective> applying(std::vector<LinkDirective> directives) const {
    std::erase_if(directives, [&](const LinkDirective& each) {
      return each.system && each.system != target_.system;
    });
    return directives;
  }

  fs::path take_given(const std::string& link) {
    const auto found = std::ranges::find(given_, library_stem(link), library_stem);
    if (found == given_.end()) return {};
    taken_.insert(*found);
    return *found;
  }

  /// The only file given stands for the only link, unless that has a file of its own for the
  /// target.
  fs::path find_local(const std::string& link, const fs::path& base,
                      const std::vector<fs::path>& folders, bool is_sole) {
    const std::size_t earlier = made.warnings.size();
    fs::path local = search(link, base, folders);
    if (!is_sole || given_.size() != 1 || !taken_.empty() || read_library(local)) return local;
    made.warnings.resize(earlier);
    made.warnings.push_back(
        text("{} is bundled in place of the library `{}`", given_.front(), link));
    return take_given(given_.front());
  }

  /// Empty for one that the system supplies.
  fs::path search(const std::string& link, const fs::path& base,
                  const std::vector<fs::path>& folders) {
    if (link.find('/') != std::string::npos)
      return link.starts_with('/') ? fs::path() : base / link;
    if (folders.empty()) return {};
    const bool is_bare = link.find('.') == std::string::npos;
    const std::string name = !is_bare || target_.system == System::gnu_linux ? link
                             : target_.system == System::macos ? text("lib{}.dylib", link)
                                                               : link + ".dll";
    const auto found = find_library(name, base, folders);
    if (!found) {
      made.warnings.push_back(text("the library `{}` was not found, so it is not bundled for {}",
                                   link, target_.triple()));
    }
    const auto holds_it = [&](const fs::path& folder) {
      std::error_code ignored;
      return fs::equivalent(folder, found->parent_path(), ignored);
    };
    return found && std::ranges::any_of(folders, holds_it) ? *found : fs::path();
  }

  /// Points `link` at the copy. One that is not built yet can be put there later.
  Result<> add(const fs::path& file, std::string& link) {
    const std::string name = file.filename().string();
    link = "./" + name;
    if (std::error_code ignored; !fs::exists(file, ignored) && !taken_.contains(file.string())) {
      made.warnings.push_back(text("{} does not exist, so it is not bundled for {}",
                                   file.lexically_normal().string(), target_.triple()));
      return {};
    }
    auto bytes = read_library(file);
    if (!bytes) return failure_of(bytes);
    const auto [entry, is_new] = made.files.try_emplace(name, *bytes);
    if (name != "manifest.json" && (is_new || entry->second == *bytes)) return {};
    return fail(ErrorKind::link, "cannot bundle {}: another file in the package has its name",
                file.string());
  }

  Result<std::string> read_library(const fs::path& file) const {
    if (std::error_code ignored; !fs::is_regular_file(file, ignored))
      return fail(ErrorKind::link, "cannot bundle {}: there is no such file", file.string());
    auto bytes = read_file(file, largest_library, ErrorKind::link);
    if (bytes && !is_built_for(target_, *bytes)) {
      return fail(ErrorKind::link,
                  "cannot bundle {0}: it is not a library for {1}\nhelp: name one with `--bundle "
                  "{1}=FILE`",
                  file.string(), target_.triple());
    }
    if (auto kind = target_ == Target::host() ? inspect_library(file) : LibraryKind::shared; !kind)
      return about("cannot bundle " + file.string(), kind.error());
    return bytes;
  }

  Result<> add_guest(GuestArchive& guest) {
    const auto given = std::ranges::find_if(given_, [&](const std::string& each) {
      return !taken_.contains(each) && (each.ends_with(".a") || each.ends_with(".lib"));
    });
    if (given == given_.end() && guest.paths.empty()) return {};
    const std::string file = given != given_.end()
                                 ? *taken_.insert(*given).first
                                 : find_guest(guest).value_or(guest.paths.front());
    guest.paths = {""};
    guest.if_absent = "build it, and generate this package again";
    return add(file, guest.paths.front());
  }

  /// What no link names is linked first, which is how the loader comes to find it.
  Result<> add_dependencies(Links& links) {
    std::vector<LinkDirective> first;
    for (const std::string& file : given_) {
      if (!taken_.insert(file).second) continue;
      if (auto added = add(file, first.emplace_back().value); !added) return added;
    }
    // With no link of its own, the file takes its symbols from the C library.
    if (!first.empty() && links.libraries.empty() && !links.guest &&
        target_.system == System::gnu_linux)
      first.emplace_back().value = "c";
    links.libraries.insert(links.libraries.begin(), first.begin(), first.end());
    return {};
  }

  Target target_;
  std::vector<std::string> given_;
  std::set<std::string> taken_;
};

}  // namespace

Result<Bundle> bundle(const Sdk& sdk, const Manifest& manifest,
                      std::vector<std::string> libraries) {
  Bundler bundler(manifest.target, std::move(libraries));
  Packaging packaging;
  for (const Manifest* each : with_used(manifest)) {
    auto links = bundler.relink(each->links, each == &manifest);
    if (!links) return failure_of(links);
    packaging.links[each] = std::move(*links);
    packaging.left_out.merge(removable(sdk, *each));
  }
  auto json = write_manifest_json(manifest, packaging);
  if (!json) return failure_of(json);
  bundler.made.files["manifest.json"] = std::move(*json);
  return std::move(bundler.made);
}

}  // namespace isthmus::sdk
