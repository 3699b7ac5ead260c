// The way to the importer, which runs as a process of its own: clang can overflow its stack or
// abort, and takes over signal handlers.
#pragma once

#include <filesystem>

#include "readers/header/request.hpp"

namespace isthmus::header {

/// A header is the file at that path from `base` if there is one, and otherwise a name on the
/// include path. It runs `pkg-config` for the packages.
[[nodiscard]] Result<Request> make_request(const Words& headers, const std::filesystem::path& base,
                                           const Options& options, const Target& target);

/// Without the importer or libclang, an UnsupportedError says what to install.
[[nodiscard]] Result<Imported> run_importer(const Request& request);

}  // namespace isthmus::header
