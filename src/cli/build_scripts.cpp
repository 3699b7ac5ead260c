#include "cli/build_scripts.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

#include "cli/commands.hpp"
#include "cli/interpreter.hpp"
#include "model/limits.hpp"
#include "support/file.hpp"
#include "writers/sdk/sdk.hpp"

namespace isthmus::cli {
namespace {

/// With its line numbers, so that errors read as they do under `run`.
int compile_lua(const std::string& file, std::string& compiled) {
  const auto append = [](lua_State* /*state*/, const void* bytes, std::size_t size, void* chunk) {
    static_cast<std::string*>(chunk)->append(static_cast<const char*>(bytes), size);
    return 0;
  };
  const auto work = [&](lua_State* state) {
    load_script(state, file, "t");
    lua_dump(state, append, &compiled, 0);
  };
  return with_lua(work, false);
}

bool is_standard_module(std::string_view name) {
  return name == "isthmus" || name == "_G" || sdk::lua_language.is_reserved(name);
}

/// What `require` would call it in the script's folder; for a file elsewhere, in its own.
std::string module_name(const std::string& file, const std::string& script) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  fs::path whole = fs::absolute(file, ignored).lexically_normal().replace_extension();
  const fs::path folder = fs::absolute(script, ignored).lexically_normal().parent_path();
  if (whole.filename() == "init" && whole.parent_path() != folder) whole = whole.parent_path();
  const fs::path inner = whole.lexically_relative(folder);
  std::string name = inner.empty() || *inner.begin() == ".." ? whole.filename() : inner;
  std::ranges::replace(name, '/', '.');
  return name;
}

bool is_in_module_name(char each) {
  return is_name_character(each) || each == '.' || each == '-' || each == '/';
}

/// The names in `require "name"` and `require("name")`. It serves a warning, so it need not parse
/// Lua: it only passes over what follows a `--` in its line.
std::set<std::string> names_required(std::string_view source) {
  constexpr std::string_view word = "require";
  std::set<std::string> names;
  while (!source.empty()) {
    std::string_view line = source.substr(0, source.find('\n'));
    source.remove_prefix(std::min(line.size() + 1, source.size()));
    line = line.substr(0, line.find("--"));
    for (std::size_t at = 0; (at = line.find(word)) != std::string_view::npos;) {
      const bool starts_word = at == 0 || !is_name_character(line[at - 1]);
      line.remove_prefix(std::min(line.find_first_not_of(" \t(", at + word.size()), line.size()));
      if (!starts_word || (!line.starts_with('"') && !line.starts_with('\''))) continue;
      const std::string_view name = line.substr(1, line.find(line.front(), 1) - 1);
      // Anything else lies between two strings, of which the first ends with the word.
      if (!name.empty() && std::ranges::all_of(name, is_in_module_name)) names.emplace(name);
    }
  }
  return names;
}

/// Such a product works beside its sources, and fails only once it has been shipped.
void warn_of_absent_modules(const builder::Job& job, const std::string& file) {
  // A pipe has been read already.
  if (std::error_code ignored; !std::filesystem::is_regular_file(file, ignored)) return;
  const std::string source = read_file(file, limits::file_size, ErrorKind::value).value_or("");
  for (const std::string& name : names_required(source)) {
    if (is_standard_module(name) || job.modules.contains(name)) continue;
    warn(
        text("{}: warning: the module {} is not built in, so it is {} at run time\n"
             "help: if it is written in Lua, name its file to `isthmus build`",
             file, string_literal(name), job.policy.sandbox ? "refused" : "searched for"));
  }
}

}  // namespace

int compile_scripts(builder::Job& job, const std::vector<std::string>& modules) {
  int status = compile_lua(job.script_path, job.script);
  for (const std::string& file : modules) {
    // As `*.lua` would name it again.
    if (std::error_code ignored; std::filesystem::equivalent(file, job.script_path, ignored))
      continue;
    const std::string name = module_name(file, job.script_path);
    if (is_standard_module(name) || job.modules.contains(name)) {
      status =
          complain({ErrorKind::value, text("{}: error: there is already a module {}; rename it",
                                           file, string_literal(name))});
    } else {
      status = std::max(status, compile_lua(file, job.modules[name]));
    }
  }
  if (status != exit_success) return status;
  std::set<std::string> files(modules.begin(), modules.end());
  files.insert(job.script_path);
  for (const std::string& file : files) warn_of_absent_modules(job, file);
  return status;
}

}  // namespace isthmus::cli
