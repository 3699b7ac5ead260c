// From a file or a text to a validated manifest.
#pragma once

#include <string>
#include <string_view>

#include "model/manifest.hpp"
#include "support/result.hpp"

namespace isthmus {

/// Reads a file, or the ready-made library that a bare name stands for. While an unchanged file's
/// manifest is in use, reading it again gives that same one, so that its types are shared.
[[nodiscard]] Result<SharedManifest> read_manifest(const std::string& path_or_name,
                                                   const Target& target = Target::host());

/// Reads `.ffi` text. Its relative paths start from the current directory.
[[nodiscard]] Result<SharedManifest> read_declarations(std::string_view source,
                                                       const Target& target = Target::host());

}  // namespace isthmus
