#include "readers/locate.hpp"

#include <dlfcn.h>
#include <link.h>

#include <cstdlib>
#include <optional>
#include <span>
#include <vector>

#include "model/pack.hpp"

namespace isthmus {
namespace {

namespace fs = std::filesystem;

/// Taken when this code is loaded, since the loader's name for it may be relative.
const fs::path installed_in = []() noexcept {
  Dl_info info{};
  link_map* map = nullptr;
  dladdr1(reinterpret_cast<void*>(&locate), &info, reinterpret_cast<void**>(&map), RTLD_DL_LINKMAP);
  const bool is_program = map == nullptr || *map->l_name == '\0';
  std::error_code ignored;
  return fs::canonical(is_program ? "/proc/self/exe" : map->l_name, ignored).parent_path();
}();

/// The engine lies in a folder such as its `bin` or `lib`, `lib/x86_64-linux-gnu` or `lib/lua/5.4`.
fs::path installation_prefix() {
  fs::path folder = installed_in;
  if (folder.native().ends_with("/lua/5.4")) folder = folder.parent_path().parent_path();
  if (folder.parent_path().filename() == "lib" && folder.native().ends_with("-linux-gnu"))
    folder = folder.parent_path();
  return folder.parent_path();
}

std::vector<fs::path> library_folders() {
  std::vector<fs::path> folders;
  const char* listed = std::getenv("ISTHMUS_PATH");
  // An empty entry would mean the current directory, which nobody asked for.
  for (const std::string& entry : split(listed == nullptr ? "" : listed, ':')) {
    if (!entry.empty()) folders.emplace_back(entry);
  }
  if (!installed_in.empty()) {
    folders.push_back(installed_in / "libraries");
    folders.push_back(installation_prefix() / "share" / "isthmus");
  }
  return folders;
}

/// Such as `libz.so.1`, which other FFIs load directly.
bool names_native_library(const fs::path& path) {
  const std::string name = path.filename();
  const std::string_view unversioned(name.data(), name.find_last_not_of(".0123456789") + 1);
  return unversioned.ends_with(".so") || name.ends_with(".dylib") || name.ends_with(".dll") ||
         name.ends_with(".a");
}

Failure refuse_native_library(const std::string& path, const fs::path& base) {
  std::error_code ignored;
  const bool is_here = path.find('/') == std::string::npos && fs::exists(base / path, ignored);
  return fail(
      ErrorKind::declaration,
      "{0}: error: this names a native library, and not the declarations of its functions\n"
      "help: write them under `// @link: {1}{0}`, in a `.ffi` file or in text for `declare`",
      path, is_here ? "./" : "");
}

/// The file that a folder stands for, if any. A pack may be an npm package too.
std::optional<fs::path> main_file_in(const fs::path& folder) {
  for (const char* name : {"pack.toml", "klio.toml", "package.json"}) {
    if (std::error_code ignored; fs::exists(folder / name, ignored)) return folder / name;
  }
  return std::nullopt;
}

std::optional<fs::path> find_pack(const std::string& id, std::span<const fs::path> folders) {
  for (const fs::path& folder : folders) {
    if (auto file = main_file_in(folder / id); file && file->extension() == ".toml") return file;
  }
  return std::nullopt;
}

/// A bare name never means what is in `base`, so that a stray file cannot stand in for a library.
std::string advice_for_bare_name(const std::string& name, const fs::path& base) {
  std::error_code ignored;
  if (!name.empty() && main_file_in(base / name))
    return text("for the package here, write `./{}`", name);
  for (const char* extension : {".ffi", ".json", ".osp", ".ospml", ""}) {
    if (fs::is_regular_file(base / (name + extension), ignored))
      return text("for the file here, write `./{}{}`", name, extension);
  }
  if (!name.empty() && fs::is_directory(base / name, ignored))
    return text(
        "the folder here has no pack.toml or package.json; for a file in it, write `./{}/NAME.ffi`",
        name);
  return text("for a file, write its path, such as `./{}.ffi`; or add its folder to ISTHMUS_PATH",
              name);
}

}  // namespace

const fs::path& installation_folder() { return installed_in; }

fs::path installed_part(const fs::path& name) {
  if (std::error_code ignored; fs::exists(installed_in / name, ignored)) return installed_in / name;
  return installation_prefix() / "lib" / "isthmus" / name;
}

Result<fs::path> locate(const std::string& path_or_name, const fs::path& base) {
  if (path_or_name.find_first_of("/.") != std::string::npos) {
    if (auto file = main_file_in(base / path_or_name)) return *file;
    // A pack's id may have dots.
    if (std::error_code ignored;
        is_qualified_name(path_or_name) && !fs::exists(base / path_or_name, ignored)) {
      if (auto file = find_pack(path_or_name, library_folders())) return *file;
    }
    if (names_native_library(path_or_name)) return refuse_native_library(path_or_name, base);
    return base / path_or_name;
  }
  std::vector<std::string> tried;
  for (const fs::path& folder : library_folders()) {
    for (const char* extension : {".ffi", ".json"}) {
      fs::path candidate = folder / (path_or_name + extension);
      std::error_code ignored;
      if (fs::is_regular_file(candidate, ignored)) return candidate;
      tried.push_back(candidate.string());
    }
    if (auto file = find_pack(path_or_name, {&folder, 1})) return *file;
    tried.push_back(folder / path_or_name / "pack.toml");
  }
  return fail(ErrorKind::declaration,
              "{}: error: no ready-made library has this name; tried {}\nhelp: {}", path_or_name,
              join(tried, ", "), advice_for_bare_name(path_or_name, base));
}

bool is_installed_name(const std::string& path_or_name) {
  std::error_code ignored;
  return path_or_name.find_first_of("/.") == std::string::npos ||
         (is_qualified_name(path_or_name) && find_pack(path_or_name, library_folders()) &&
          !fs::exists(path_or_name, ignored));
}

Result<fs::path> locate_dependency(const std::string& id, const std::string& path,
                                   const fs::path& folder) {
  if (!path.empty()) return main_file_in(folder / path).value_or(folder / path);
  std::vector<fs::path> folders = library_folders();
  folders.insert(folders.begin(), folder.parent_path());
  if (auto file = find_pack(id, folders)) return *file;
  const std::vector<std::string> tried(folders.begin(), folders.end());
  return fail(ErrorKind::declaration, "the pack `{}` is not installed; looked in {}", id,
              join(tried, ", "));
}

}  // namespace isthmus
