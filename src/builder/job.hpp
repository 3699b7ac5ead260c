// What `isthmus build` is asked for, whichever the product.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "link/policy.hpp"
#include "model/manifest.hpp"
#include "support/result.hpp"

namespace isthmus::builder {

struct NamedManifest {
  std::string name;
  const Manifest* manifest;
};

struct GivenFile {
  std::string name;  ///< As the user wrote it.
  SharedManifest manifest;
};

struct Job {
  std::string script_path;
  std::string script;                          ///< Compiled.
  std::map<std::string, std::string> modules;  ///< Compiled, by the name that `require` takes.
  std::vector<GivenFile> files;
  std::string output;
  PolicyOptions policy;  ///< It has admitted the files, and goes on holding inside the product.

  /// The files and all that they use, each once.
  [[nodiscard]] std::vector<const Manifest*> manifests() const;
  /// What `load` may call each of those, for `names_file`: its path as it was given, and its bare
  /// file name unless two have the same.
  [[nodiscard]] std::vector<NamedManifest> names() const;
  /// Refuses to write over an input.
  [[nodiscard]] Result<> check_output() const;
};

/// Lua's and ours, which are linked beside the declarations' symbols.
[[nodiscard]] bool is_runtime_symbol(std::string_view symbol);

/// An `IsthmusBytes`, in C.
[[nodiscard]] std::string c_bytes(std::string_view bytes);

/// The C that defines `isthmus_image_modules`, which both kinds of image have.
[[nodiscard]] std::string c_modules(const Job& job);

}  // namespace isthmus::builder
