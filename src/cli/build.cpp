// `isthmus build`: a script and its declarations, as an executable or as a library for an app.
#include <algorithm>
#include <filesystem>
#include <ranges>

#include "builder/app_library.hpp"
#include "builder/executable.hpp"
#include "builder/file_names.hpp"
#include "cli/build_scripts.hpp"
#include "cli/commands.hpp"
#include "link/policy_reading.hpp"
#include "model/used.hpp"
#include "readers/read.hpp"
#include "writers/sdk/source_text.hpp"

namespace isthmus::cli {
namespace {

Result<> check_embeddable(const Manifest& manifest) {
  for (const Manifest* each : with_used(manifest) | std::views::reverse) {
    const bool is_pack = each->pack || each->links.pack;
    if (!is_pack && !each->links.guest) continue;
    return fail(ErrorKind::unsupported,
                "{}: error: a {} cannot be built in; run its script with `isthmus run`", each->name,
                is_pack ? "pack" : "Perry package");
  }
  return {};
}

/// Reports the faults of every file.
int read_files(builder::Job& job, const std::vector<std::string>& files, const Target& target) {
  const auto policy = read_policy(job.policy, target);
  if (!policy) return complain(policy.error());
  int status = exit_success;
  for (const std::string& file : files) {
    const Result<> added =
        read_manifest(file, target).and_then([&](const SharedManifest& manifest) {
          job.files.push_back({file, manifest});
          return check_embeddable(*manifest).and_then(
              [&] { return *policy ? (*policy)->admit(*manifest) : Result<>(); });
        });
    if (!added) status = complain(added.error());
  }
  return status;
}

/// `load` goes by the end of a path, so it would take one file for the other.
Result<> check_distinct_names(const builder::Job& job) {
  const auto names = job.names();
  for (const builder::NamedManifest& one : names) {
    for (const builder::NamedManifest& other : names) {
      if (one.manifest == other.manifest || !builder::names_file(one.name, other.name)) continue;
      return fail(ErrorKind::value,
                  "`load` could not tell {} from {}, since one path ends with the other\n"
                  "help: rename one, or name both with their folders",
                  one.name, other.name);
    }
  }
  return {};
}

/// Such a name is a slip, and the file that has it is someone's work.
Result<> check_output_kind(const std::string& output, bool is_library) {
  const std::string extension = std::filesystem::path(output).extension();
  if (!sdk::is_among(extension, ".ffi .osp .ospml .lua .json .toml .c .so") &&
      (is_library || extension != ".a"))
    return {};
  return fail(ErrorKind::value, "{} cannot name {}{}", output,
              is_library ? "a static library" : "an executable",
              extension == ".a" ? "\nhelp: for a library, give `--target linux-lib`" : "");
}

/// `calc`, for `libcalc.a`.
std::string default_prefix(const std::string& output) {
  std::string stem = std::filesystem::path(output).stem();
  if (stem.starts_with("lib") && stem.size() > 3) stem.erase(0, 3);
  return sdk::plain_name(stem);
}

Result<> check_build_usage(const BuildOptions& options, const std::string& prefix) {
  if (!std::filesystem::path(options.output).has_filename())
    return fail(ErrorKind::value, "--output names no file");
  const bool is_usable = sdk::is_plain_name(prefix) && !prefix.starts_with('_') &&
                         !builder::is_runtime_symbol(prefix + "_");
  if (options.target.empty() || is_usable) return {};
  return fail(ErrorKind::value,
              "{} cannot start the library's C names; give --name one that has a letter first, "
              "then letters, digits and underscores, and that is not Lua's",
              string_literal(prefix));
}

}  // namespace

std::vector<std::string> build_targets() {
  std::vector<std::string> names;
  for (const builder::AppTarget& target : builder::app_targets()) names.emplace_back(target.name);
  return names;
}

int build(const std::string& script, const std::vector<std::string>& files,
          const BuildOptions& options, const PolicyOptions& restrictions) {
  const std::string prefix = options.name.empty() ? default_prefix(options.output) : options.name;
  if (const Result<> usage = check_build_usage(options, prefix); !usage) {
    (void)complain(usage.error());
    return exit_wrong_usage;
  }
  const auto targets = builder::app_targets();
  const auto app = std::ranges::find(targets, options.target, &builder::AppTarget::name);
  const Target layout = app != targets.end() ? app->layout : Target::host();

  builder::Job job{.script_path = script, .output = options.output, .policy = restrictions};
  std::vector<std::string> modules;
  std::vector<std::string> declarations;
  for (const std::string& file : files)
    (file.ends_with(".lua") ? modules : declarations).push_back(file);
  const int compiled = compile_scripts(job, modules);
  if (std::max(compiled, read_files(job, declarations, layout)) != exit_success)
    return exit_bad_input;
  const Result<> built =
      job.check_output()
          .and_then([&] { return check_output_kind(job.output, app != targets.end()); })
          .and_then([&] { return check_distinct_names(job); })
          .and_then([&] {
            return app != targets.end() ? build_app_library(job, *app, prefix)
                                        : build_executable(job);
          });
  return built ? exit_success : complain(built.error());
}

}  // namespace isthmus::cli
