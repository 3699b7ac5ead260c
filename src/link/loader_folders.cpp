#include "link/loader_folders.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <span>

#include "model/target.hpp"
#include "support/file.hpp"

namespace isthmus {
namespace {

using Folders = std::vector<std::filesystem::path>;

// glibc has no call that lists its cache. The layout is that of sysdeps/generic/dl-cache.h.
constexpr std::string_view cache_magic = "glibc-ld.so.cache1.1";
constexpr std::size_t largest_cache = std::size_t{64} << 20;

struct CacheHeader {
  std::array<char, cache_magic.size()> magic;
  std::uint32_t entry_count;
  std::array<std::uint32_t, 6> unused;
};

struct CacheEntry {
  std::uint32_t abi;
  std::uint32_t name;  ///< This and `path` are offsets from the header.
  std::uint32_t path;
  std::uint32_t unused;
  std::uint64_t cpu_features;  ///< Zero for the build that runs on every CPU.
};

template <typename T>
T record_at(std::string_view cache, std::size_t offset) {
  T record;
  std::memcpy(&record, cache.data() + offset, sizeof record);
  return record;
}

std::string_view string_at(std::string_view cache, std::size_t offset) {
  cache.remove_prefix(std::min(offset, cache.size()));
  return cache.substr(0, cache.find('\0'));
}

/// Read afresh, as a script may have set the variable since the loader read it.
Folders environment_folders() {
  Folders folders;
  const char* value = secure_getenv("LD_LIBRARY_PATH");
  for (std::string_view rest = value == nullptr ? "" : value; !rest.empty();) {
    const std::string_view entry = rest.substr(0, rest.find_first_of(":;"));
    rest.remove_prefix(std::min(entry.size() + 1, rest.size()));
    // The loader's own list has the entries with `$ORIGIN` and its kind, expanded.
    if (entry.find('$') == std::string_view::npos) folders.emplace_back(entry);
  }
  return folders;
}

Folders program_folders() {
  void* program = dlopen(nullptr, RTLD_LAZY);
  Dl_serinfo sizes{};
  if (dlinfo(program, RTLD_DI_SERINFOSIZE, &sizes) != 0) return {};
  std::vector<Dl_serinfo> storage((sizes.dls_size / sizeof sizes) + 1, sizes);
  if (dlinfo(program, RTLD_DI_SERINFO, storage.data()) != 0) return {};
  Folders folders;
  for (const Dl_serpath& entry : std::span(&storage[0].dls_serpath[0], sizes.dls_cnt)) {
    folders.emplace_back(entry.dls_name);
  }
  return folders;
}

bool is_system_folder(const std::filesystem::path& folder) {
  return folder.native().starts_with("/lib") || folder.native().starts_with("/usr/lib");
}

/// A stray colon in LD_LIBRARY_PATH is enough to make the loader search there.
bool means_current_folder(const std::filesystem::path& folder) {
  return folder.empty() || folder.lexically_normal() == ".";
}

}  // namespace

Folders cached_folders(std::string_view cache, std::string_view file) {
  // Before glibc 2.32, a table in an older format comes first.
  cache.remove_prefix(std::min(cache.find(cache_magic), cache.size()));
  if (cache.size() < sizeof(CacheHeader)) return {};
  const std::size_t count =
      std::min<std::size_t>(record_at<CacheHeader>(cache, 0).entry_count,
                            (cache.size() - sizeof(CacheHeader)) / sizeof(CacheEntry));
  const std::uint32_t our_abi = Target::host().cpu == Cpu::x86_64 ? 0x0303 : 0x0a03;
  Folders folders;
  for (std::size_t index = 0; index < count; ++index) {
    const auto entry =
        record_at<CacheEntry>(cache, sizeof(CacheHeader) + (index * sizeof(CacheEntry)));
    if (entry.abi != our_abi || entry.cpu_features != 0) continue;
    if (!string_at(cache, entry.name).starts_with(file)) continue;
    folders.push_back(std::filesystem::path(string_at(cache, entry.path)).parent_path());
  }
  return folders;
}

Folders loader_folders(std::string_view file) {
  Folders folders = environment_folders();
  const Folders program = program_folders();
  // The loader reads its cache between the run path and the system's folders, but lists them as
  // one.
  const auto system = std::ranges::find_if(program, is_system_folder);
  folders.insert(folders.end(), program.begin(), system);
  if (const auto cache = read_file("/etc/ld.so.cache", largest_cache, ErrorKind::link)) {
    const Folders cached = cached_folders(*cache, file);
    folders.insert(folders.end(), cached.begin(), cached.end());
  }
  folders.insert(folders.end(), system, program.end());
  std::erase_if(folders, means_current_folder);
  return folders;
}

}  // namespace isthmus
