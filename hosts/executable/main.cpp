// A built program: `isthmus run`, for the script that it holds.
#include "cli/commands.hpp"
#include "cli/interpreter.hpp"
#include "executable/image.h"
#include "link/policy_reading.hpp"
#include "lua/built_in_modules.hpp"

namespace {

/// The build has refused every file that `--allow` did not admit.
isthmus::PolicyOptions built_in_policy() {
  isthmus::PolicyOptions options{.no_ffi = isthmus_image.no_ffi, .sandbox = isthmus_image.sandbox};
  if (!isthmus_image.allows_only_files) return options;
  options.allowed.emplace();
  for (const IsthmusFile* file = isthmus_image.files; file->name != nullptr; ++file)
    options.allowed->emplace_back(file->name);
  return options;
}

}  // namespace

int main(int count, char** words) {
  using namespace isthmus::cli;
  const std::string program = count > 0 ? words[0] : "";
  const std::vector<std::string> arguments(words + (count > 0 ? 1 : 0), words + count);
  const auto work = [&](lua_State* state) {
    isthmus::lua::preload_modules(state, isthmus_image.modules);
    const IsthmusBytes& script = isthmus_image.script;
    if (luaL_loadbufferx(state, script.data, script.size, "=script", "b") != LUA_OK)
      lua_error(state);
    call_script(state, program, arguments);
  };
  const auto policy = isthmus::read_policy(built_in_policy());
  return finish(policy ? with_lua(work, true, *policy) : complain(policy.error()));
}
