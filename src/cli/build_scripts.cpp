#include "cli/build_scripts.hpp"

#include <algorithm>
#include <filesystem>
#include <map>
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

/// `require` takes "a/b" and "a.b.init" for the module "a.b" too.
std::string plainly_spelled(std::string name) {
  std::ranges::replace(name, '/', '.');
  return name.ends_with(".init") ? name.substr(0, name.rfind('.')) : name;
}

/// What `require` would call it in the script's folder. A file elsewhere has the longest end of its
/// path that is `required`, or else its own name.
std::string module_name(const std::string& file, const std::string& script,
                        const std::set<std::string>& required) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  const fs::path whole = fs::absolute(file, ignored).lexically_normal().replace_extension();
  const fs::path inner =
      whole.lexically_relative(fs::absolute(script, ignored).lexically_normal().parent_path());
  if (!inner.empty() && *inner.begin() != "..") return plainly_spelled(inner);
  std::string name = plainly_spelled(whole);
  while (!required.contains(name) && name.find('.') != std::string::npos)
    name.erase(0, name.find('.') + 1);
  return name;
}

bool is_in_module_name(char each) {
  return is_name_character(each) || each == '.' || each == '-' || each == '/';
}

/// The names in `require "name"` and `require("name")`. It does not parse Lua, and only passes over
/// what follows a `--` in its line: a name too many costs a warning.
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

std::set<std::string> names_required_in(const std::string& file) {
  // A pipe has been read already.
  if (std::error_code ignored; !std::filesystem::is_regular_file(file, ignored)) return {};
  return names_required(read_file(file, limits::file_size, ErrorKind::value).value_or(""));
}

/// A product that lacks a module works beside its sources, and fails only once it has been shipped.
void provide_or_warn(builder::Job& job, const std::string& name, const std::string& file) {
  if (is_standard_module(name) || job.modules.contains(name)) return;
  if (const auto plain = job.modules.find(plainly_spelled(name)); plain != job.modules.end())
    return void(job.modules.emplace(name, plain->second));
  warn(
      text("{}: warning: the module {} is not built in, so it is {} at run time\n"
           "help: if it is written in Lua, name its file to `isthmus build`; one in the script's "
           "folder goes by its path from there",
           file, string_literal(name), job.policy.sandbox ? "refused" : "searched for"));
}

}  // namespace

int compile_scripts(builder::Job& job, const std::vector<std::string>& modules) {
  int status = compile_lua(job.script_path, job.script);
  std::map<std::string, std::set<std::string>> required_by{
      {job.script_path, names_required_in(job.script_path)}};
  for (const std::string& file : modules) required_by.emplace(file, names_required_in(file));
  std::set<std::string> required;
  for (const auto& [file, names] : required_by) {
    for (const std::string& name : names) required.insert(plainly_spelled(name));
  }
  for (const std::string& file : modules) {
    // As `*.lua` would name it again.
    if (std::error_code ignored; std::filesystem::equivalent(file, job.script_path, ignored))
      continue;
    const std::string name = module_name(file, job.script_path, required);
    if (is_standard_module(name) || job.modules.contains(name)) {
      status =
          complain({ErrorKind::value, text("{}: error: there is already a module {}; rename it",
                                           file, string_literal(name))});
    } else {
      status = std::max(status, compile_lua(file, job.modules[name]));
    }
  }
  if (status != exit_success) return status;
  for (const auto& [file, names] : required_by) {
    for (const std::string& name : names) provide_or_warn(job, name, file);
  }
  return status;
}

}  // namespace isthmus::cli
