#include "link/linker.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "link/library_file.hpp"
#include "link/linker_script.hpp"
#include "link/search.hpp"
#include "link/symbols.hpp"
#include "support/file.hpp"

namespace isthmus {
namespace {

constexpr std::size_t largest_linker_script = 65536;
constexpr std::size_t deepest_linker_script = 16;

/// The values of the directives that apply on this system.
Result<std::vector<std::string>> values_here(const std::vector<LinkDirective>& directives) {
  std::vector<std::string> values;
  for (const auto& [value, system] : directives) {
    if (system && system != Target::host().system) continue;
    if (value.empty() || value.find('\0') != std::string::npos) {
      return fail(ErrorKind::link, "{} cannot name a library or a folder", string_literal(value));
    }
    values.push_back(value);
  }
  return values;
}

/// Opens the shared libraries that one `@link` stands for. Its errors hold the cause alone.
class LibraryOpener {
 public:
  LibraryOpener(std::span<const std::filesystem::path> folders, std::vector<Linker::Opened>& opened)
      : folders_(folders), opened_(opened) {}

  Result<> open(const std::filesystem::path& file) {
    if (auto opened = open_file(file, 0); !opened || has_shared_) return opened;
    if (!has_archive_) return fail(ErrorKind::link, "it is a linker script that names only itself");
    return fail(ErrorKind::unsupported,
                "a static archive is not supported; link a shared library instead");
  }

 private:
  Result<> open_file(const std::filesystem::path& file, std::size_t depth) {
    if (!visited_.insert(file.lexically_normal()).second) return {};
    auto kind = inspect_library(file);
    if (!kind) return failure_of(kind);
    if (kind == LibraryKind::shared) return open_shared(file);
    if (kind == LibraryKind::other) return open_script(file, depth);
    // Passed over if a script also names a shared library, as glibc's libc.so does.
    has_archive_ = true;
    return {};
  }

  Result<> open_shared(const std::filesystem::path& file) {
    // Bound lazily, an unresolved symbol would end the process in the middle of a call.
    void* handle = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    if (handle == nullptr) return fail(ErrorKind::link, "{}", dlerror());
    has_shared_ = true;
    if (std::ranges::find(opened_, handle, &Linker::Opened::handle) == opened_.end()) {
      opened_.push_back({file, handle});
    }
    return {};
  }

  Result<> open_script(const std::filesystem::path& file, std::size_t depth) {
    if (depth == deepest_linker_script)
      return fail(ErrorKind::link, "linker scripts nest too deep");
    const std::vector<std::string> inputs =
        linker_script_inputs(read_file(file, largest_linker_script, ErrorKind::link).value_or(""));
    if (inputs.empty()) {
      return fail(ErrorKind::link, "it is not a shared library (ELF) or a linker script");
    }
    std::vector<std::filesystem::path> folders{file.parent_path()};
    folders.insert(folders.end(), folders_.begin(), folders_.end());
    for (const std::string& input : inputs) {
      const std::string name = input.starts_with("-l") ? input.substr(2) : input;
      const auto opened =
          find_library(name, folders.front(), folders).and_then([&](const auto& at) {
            return open_file(at, depth + 1);
          });
      if (!opened) {
        return fail(opened.error().kind, "it is a linker script that names `{}`: {}", input,
                    opened.error().message);
      }
    }
    return {};
  }

  std::span<const std::filesystem::path> folders_;
  std::vector<Linker::Opened>& opened_;
  std::set<std::string> visited_;
  bool has_shared_ = false;
  bool has_archive_ = false;
};

}  // namespace

Result<Linker> Linker::open(const Links& links) {
  auto names = values_here(links.libraries);
  if (!names) return failure_of(names);
  auto directories = values_here(links.directories);
  if (!directories) return failure_of(directories);
  const std::filesystem::path base = links.base;
  std::vector<std::filesystem::path> folders;
  for (const std::string& directory : *directories) folders.push_back(base / directory);

  Linker linker;
  for (const std::string& name : *names) {
    auto file = find_library(name, base, folders);
    if (!file) return failure_of(file);
    if (const auto opened = LibraryOpener(folders, linker.libraries_).open(*file); !opened) {
      return fail(opened.error().kind, "cannot load library `{}` from {}: {}", name, file->native(),
                  opened.error().message);
    }
  }
  if (names->empty()) linker.libraries_.push_back(c_library());
  return linker;
}

Result<void*> Linker::find(std::string_view symbol) const {
  if (void* address = find_symbol(libraries_, symbol)) return address;
  std::vector<std::string> paths;
  paths.reserve(libraries_.size());
  for (const Opened& library : libraries_) paths.push_back(library.path);
  return fail(
      ErrorKind::link,
      "cannot find symbol `{}` in {}; if it is in another library, name that with `// @link:`",
      symbol, join(paths, " or "));
}

}  // namespace isthmus
