// The commands. Each writes its own messages, and gives the exit status.
#pragma once

#include <string>
#include <vector>

#include "link/policy.hpp"
#include "model/manifest.hpp"
#include "support/result.hpp"

namespace isthmus::cli {

constexpr int exit_success = 0;
constexpr int exit_bad_input = 1;
constexpr int exit_wrong_usage = 2;

int call(const std::string& file, const std::string& function,
         const std::vector<std::string>& arguments, const SharedPolicy& policy);
int run(const std::string& script, const std::vector<std::string>& arguments,
        const SharedPolicy& policy);
struct HeaderCheck;
int check(const std::vector<std::string>& files, const Target& target, bool links,
          const SharedPolicy& policy, HeaderCheck headers);
/// With an empty `function`, all of them.
int explain(const std::string& file, const std::string& function, const Target& target);
/// With an empty `output`, to standard output.
int manifest(const std::string& file, const std::string& output, const Target& target);
int diff(const std::string& old_file, const std::string& new_file, const Target& target);
int capabilities();

struct GenOptions {
  std::string language;
  std::string output;
  std::string name;  ///< Empty for the file's own.
  std::string version = "0.1.0";
  std::vector<std::string> targets;
  std::vector<std::string> bundles;  ///< Each is `FILE` or `TARGET=FILE`.
  bool omits_unsupported = false;
};

/// The language and the targets are known ones.
int gen(const std::string& file, const GenOptions& options);
[[nodiscard]] std::vector<std::string> gen_languages();

struct BuildOptions {
  std::string output;
  std::string target;  ///< Empty for an executable.
  std::string name;    ///< Empty for the output's own.
};

/// The target is a known one.
int build(const std::string& script, const std::vector<std::string>& files,
          const BuildOptions& options, const PolicyOptions& restrictions);
[[nodiscard]] std::vector<std::string> build_targets();

/// Rows of cells; the first has the headings.
using Table = std::vector<std::vector<std::string>>;

void print(std::string_view line);
void print(const Table& table);
/// These write to standard error.
void warn(std::string_view line);
[[nodiscard]] int complain(const Error& error);
/// The process's exit status: `status`, unless standard output could not be written.
[[nodiscard]] int finish(int status);

/// By its public name, or its whole one.
[[nodiscard]] Result<const Method*> find_function(const Manifest& manifest,
                                                  const std::string& name);

}  // namespace isthmus::cli
