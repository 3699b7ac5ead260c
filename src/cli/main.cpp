// The command line's grammar.
#include <CLI/CLI.hpp>

#include <cstdio>
#include <new>

#include "cli/check_header.hpp"
#include "cli/commands.hpp"
#include "cli/import.hpp"
#include "cli/policy_options.hpp"
#include "link/policy_reading.hpp"

namespace isthmus::cli {
namespace {

struct Options {
  std::vector<std::string> files;
  std::string file;
  std::string new_file;
  std::string function;
  std::string output;
  std::string target = Target::host().triple();
  bool links = false;
  GenOptions gen;
  BuildOptions build;
  PolicyOptions policy;
  ImportOptions import;
  HeaderCheck headers;
};

std::string why_not_a_target(const std::string& triple) {
  const auto target = Target::parse(triple);
  return target ? "" : target.error().message;
}

void add_target_option(CLI::App& command, Options& options) {
  command
      .add_option("--target", options.target, "Lay out for another machine, such as aarch64-macos")
      ->check(why_not_a_target);
}

void add_gen(CLI::App& app, Options& options, const std::string& file_help) {
  GenOptions& own = options.gen;
  CLI::App* command = app.add_subcommand("gen", "Write a typed package for one language");
  command->add_option("LANGUAGE", own.language)->required()->check(CLI::IsMember(gen_languages()));
  command->add_option("FILE", options.file, file_help)->required();
  command->add_option("-o,--output", own.output, "The package's folder")->required();
  command->add_option("--name", own.name, "The module's name; by default, the file's");
  command->add_option("--package-version", own.version, "For pip and npm")->capture_default_str();
  command->add_option("--target", own.targets, "A machine that it serves; may repeat")
      ->allow_extra_args(false)
      ->check(why_not_a_target);
  command->add_option("--bundle", own.bundles, "A library to copy in, as [TARGET=]FILE; may repeat")
      ->allow_extra_args(false);
  command->add_flag("--omit-unsupported", own.omits_unsupported,
                    "Leave out the functions that cannot be called, instead of failing");
}

void add_build(CLI::App& app, Options& options, const std::string& file_help) {
  BuildOptions& own = options.build;
  CLI::App* command = app.add_subcommand(
      "build", "Make an executable, or a library for an app, of a Lua script and its declarations");
  command->add_option("SCRIPT", options.file, "The script")->required();
  command->add_option("FILE", options.files, file_help + "; or a .lua module that it requires");
  command->add_option("-o,--output", own.output, "The file to write")->required();
  CLI::Option* target =
      command->add_option("--target", own.target, "Write a static library and its C header")
          ->check(CLI::IsMember(build_targets()));
  command->add_option("--name", own.name, "The library's prefix; by default, NAME of libNAME.a")
      ->needs(target);
  add_policy_options(*command, options.policy);
}

/// Each use of it takes one word, so that it cannot swallow a file's name.
void add_list(CLI::App& command, const char* name, header::Words& list, const char* value,
              const char* help) {
  command.add_option(name, list, help)->type_name(value)->allow_extra_args(false);
}

void add_header_flags(CLI::App& command, header::Flags& flags) {
  add_list(command, "-I,--include", flags.include_folders, "DIR", "A folder to search for headers");
  add_list(command, "-D,--define", flags.definitions, "NAME[=VALUE]", "A macro to define");
  add_list(command, "--pkg-config", flags.packages, "NAME", "A package that gives the flags");
}

void add_header_check(CLI::App& command, HeaderCheck& own) {
  add_list(command, "--header", own.headers, "HEADER", "Compare with this, not with its @header");
  add_header_flags(command, own.flags);
  command.add_flag("--no-header", own.is_off, "Compare with no header")->excludes("--header");
  command
      .add_flag("--require-header", own.is_required, "Fail if it cannot be compared with a header")
      ->excludes("--no-header");
}

void add_import(CLI::App& app, Options& options) {
  header::Options& own = options.import.options;
  CLI::App& command = *app.add_subcommand("import", "Write a .ffi file from C headers");
  command.add_option("HEADER", options.import.headers, "A path, or a name on the include path")
      ->required();
  command.add_option("-o,--output", options.output, "The file to write, in place of the output");
  command.add_flag("--force", options.import.force, "Replace that file even if it was edited");
  add_list(command, "-l,--link", own.libraries, "NAME", "The library that has the functions");
  add_list(command, "-L,--linkdir", own.library_folders, "DIR", "A folder to search for it");
  add_header_flags(command, own.flags);
  add_list(command, "--prefix", own.prefixes, "TEXT", "What scripts leave out of names");
  add_list(command, "--only", own.only, "PATTERN", "Take only these names, and what they need");
  add_list(command, "--exclude", own.exclude, "PATTERN", "Leave these names out");
  add_list(command, "--nonblocking", own.nonblocking, "PATTERN", "Functions that never take long");
  command.add_flag("--shims", own.shims, "Compile inline functions into a library beside the file");
  add_list(command, "--macro", own.macros, "PROTOTYPE", "A macro to compile: 'int MAX(int, int)'");
  add_target_option(command, options);
  command.footer("Lists may repeat. A pattern is the shell's, such as 'sqlite3_column_*'.");
}

void add_commands(CLI::App& app, Options& options) {
  const std::string file_help =
      "A .ffi file, a JSON manifest, an Osprey program, a Perry package, or a ready-made library's "
      "name";
  CLI::App* command = app.add_subcommand("call", "Call one function, and print what it returns");
  command->add_option("FILE", options.file, file_help)->required();
  command->add_option("FUNCTION", options.function, "The function, followed by its arguments")
      ->required();
  command->footer(
      "An argument is a number, a constant's name, text, true, false, null, or JSON for a list or "
      "a struct.");
  add_policy_options(*command, options.policy);

  command = app.add_subcommand("run", "Run a Lua script that can require(\"isthmus\")");
  command->add_option("SCRIPT", options.file, "The script, followed by its arguments")->required();
  add_policy_options(*command, options.policy);

  command = app.add_subcommand("check", "Report every fault in declaration files");
  command->add_option("FILE", options.files, file_help)->required();
  command->add_flag("--link", options.links, "Also open the libraries, and look up every symbol");
  add_policy_options(*command, options.policy);
  add_header_check(*command, options.headers);
  add_target_option(*command, options);

  command =
      app.add_subcommand("explain", "Show struct layouts, records, and where arguments travel");
  command->add_option("FILE", options.file, file_help)->required();
  command->add_option("FUNCTION", options.function, "Only this function");
  add_target_option(*command, options);

  command = app.add_subcommand("manifest", "Write the manifest as JSON");
  command->add_option("FILE", options.file, file_help)->required();
  command->add_option("-o,--output", options.output, "The file to write, in place of the output");
  add_target_option(*command, options);

  command = app.add_subcommand("diff", "List the changes, and exit with 1 if any breaks callers");
  command->add_option("OLD", options.file, file_help)->required();
  command->add_option("NEW", options.new_file, "Its next version, of any of those kinds")
      ->required();
  add_target_option(*command, options);

  add_gen(app, options, file_help);
  add_build(app, options, file_help);
  add_import(app, options);
  app.add_subcommand("capabilities", "Show what each backend and host executes");
}

/// How many words are ours. The rest are a function's or a script's, even if they look like
/// options.
int count_own_words(std::span<char*> words) {
  const std::string_view command = words.size() > 1 ? words[1] : "";
  if (command != "call" && command != "run") return static_cast<int>(words.size());
  std::size_t own = 2;
  for (int wanted = command == "call" ? 2 : 1; wanted > 0 && own < words.size(); ++own) {
    const std::string_view word = words[own];
    if (word == "--allow") ++own;
    if (!word.starts_with("--")) --wanted;
  }
  return static_cast<int>(std::min(own, words.size()));
}

int dispatch(std::span<char*> words) {
  CLI::App app("Isthmus calls C libraries from their declarations, with no glue and no compiler.",
               "isthmus");
  Options options;
  app.set_version_flag("--version", "isthmus " ISTHMUS_VERSION);
  app.require_subcommand(0, 1);
  add_commands(app, options);
  const int own = count_own_words(words);
  try {
    app.parse(own, words.data());
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? exit_success : exit_wrong_usage;
  }
  const std::vector<std::string> rest(words.begin() + own, words.end());
  const Target target = Target::parse(options.target).value_or(Target::host());
  // It has targets of its own, for which it reads the policy.
  if (app.got_subcommand("build"))
    return build(options.file, options.files, options.build, options.policy);
  const auto policy = read_policy(options.policy, target);
  if (!policy) return complain(policy.error());
  if (app.got_subcommand("call")) return call(options.file, options.function, rest, *policy);
  if (app.got_subcommand("run")) return run(options.file, rest, *policy);
  if (app.got_subcommand("check"))
    return check(options.files, target, options.links, *policy, options.headers);
  if (app.got_subcommand("explain")) return explain(options.file, options.function, target);
  if (app.got_subcommand("manifest")) return manifest(options.file, options.output, target);
  if (app.got_subcommand("diff")) return diff(options.file, options.new_file, target);
  if (app.got_subcommand("gen")) return gen(options.file, options.gen);
  if (app.got_subcommand("import")) return import_headers(options.import, options.output, target);
  if (app.got_subcommand("capabilities")) return capabilities();
  (void)std::fputs(app.help().c_str(), stderr);
  return exit_wrong_usage;
}

}  // namespace
}  // namespace isthmus::cli

int main(int count, char** words) {
  try {
    return isthmus::cli::finish(isthmus::cli::dispatch({words, static_cast<std::size_t>(count)}));
  } catch (const std::bad_alloc&) {
    (void)std::fputs("isthmus: MemoryError: out of memory\n", stderr);
    return isthmus::cli::exit_bad_input;
  }
}
