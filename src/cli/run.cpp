// `isthmus run`: a Lua script, with `arg` and `...` as the stock interpreter gives them.
#include "cli/commands.hpp"
#include "cli/interpreter.hpp"

namespace isthmus::cli {

int run(const std::string& script, const std::vector<std::string>& arguments) {
  const auto count = static_cast<int>(arguments.size());
  const auto work = [&](lua_State* state) {
    if (luaL_loadfile(state, script == "-" ? nullptr : script.c_str()) != LUA_OK) lua_error(state);
    luaL_checkstack(state, count + 2, "too many arguments");
    lua_createtable(state, count, 1);
    lua_pushstring(state, script.c_str());
    lua_rawseti(state, 2, 0);
    for (int index = 0; index < count; ++index) {
      lua_pushstring(state, arguments[index].c_str());
      lua_pushvalue(state, -1);
      lua_rawseti(state, 2, index + 1);
    }
    lua_rotate(state, 2, -1);
    lua_setglobal(state, "arg");
    lua_call(state, count, 0);
  };
  return with_lua(work, true);
}

}  // namespace isthmus::cli
