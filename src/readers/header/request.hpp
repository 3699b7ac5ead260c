// What passes between the engine and the importer, a program that is built with it.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "model/target.hpp"
#include "support/result.hpp"

namespace isthmus::header {

using Words = std::vector<std::string>;

/// How to compile a header.
struct Flags {
  Words include_folders;
  Words definitions;  ///< `NAME` or `NAME=VALUE`.
  Words packages;     ///< For `pkg-config`.

  bool operator==(const Flags&) const = default;
};

/// What a user can ask of an import. Patterns are the shell's.
struct Options {
  Flags flags;
  Words libraries;
  Words library_folders;
  Words prefixes;
  Words only;
  Words exclude;
  Words nonblocking;
  Words macros;  ///< C prototypes, which give function-like macros their types.
  bool shims = false;

  bool operator==(const Options&) const = default;
};

struct Request {
  Words includes;        ///< Each an absolute path, or a name on the include path.
  Words compiler_flags;  ///< Only `-I`, `-isystem`, `-D` and `-U`.
  Options options;
  Target target = Target::host();
  /// For comparing: all that the compiler sees, with C's own types and no contracts or comments.
  bool is_survey = false;
  bool is_for_load = false;

  /// An option as this user writes it, for advice.
  [[nodiscard]] std::string option(const std::string& name) const {
    return is_for_load ? "the `" + name + "` option" : "`--" + name + "`";
  }
};

struct Skipped {
  std::string name;
  std::string reason;
};

struct Imported {
  std::string declarations;  ///< `.ffi` text, without directives.
  std::size_t safe = 0;
  std::size_t unsafe = 0;
  std::vector<Skipped> skipped;
  std::string shim_source;  ///< C, or empty if nothing needs a shim.
  Words files;              ///< Every header that was read.
};

}  // namespace isthmus::header
