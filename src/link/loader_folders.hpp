// Where the system's dynamic loader looks for libraries.
#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

namespace isthmus {

/// LD_LIBRARY_PATH, the program's run path, the folders in which the loader's cache has `file` or
/// a version of it, then the system's. May repeat a folder.
[[nodiscard]] std::vector<std::filesystem::path> loader_folders(std::string_view file);

/// The folders in which `cache`, the bytes of an ld.so.cache, has `file` or a version of it for
/// this CPU, in the cache's order.
[[nodiscard]] std::vector<std::filesystem::path> cached_folders(std::string_view cache,
                                                                std::string_view file);

}  // namespace isthmus
