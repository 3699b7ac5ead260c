#include "cli/interpreter.hpp"

#include <cstdio>
#include <memory>

#include "cli/commands.hpp"
#include "lua/module.hpp"
#include "lua/sandbox.hpp"

namespace isthmus::cli {
namespace {

int prepare_and_work(lua_State* state) {
  const auto& work = *static_cast<const FunctionRef<void(lua_State*)>*>(lua_touserdata(state, 1));
  luaL_openlibs(state);
  luaL_getsubtable(state, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
  lua_pushcfunction(state, luaopen_isthmus);
  lua_setfield(state, -2, "isthmus");
  lua::confine(state, *static_cast<const SharedPolicy*>(lua_touserdata(state, 2)));
  lua_settop(state, 0);
  lua_gc(state, LUA_GCGEN, 0, 0);  // As the stock interpreter does.
  work(state);
  return 0;
}

template <bool shows_traceback>
int describe_error(lua_State* state) {
  const char* message = luaL_tolstring(state, 1, nullptr);
  lua_Debug caller;
  // A script that did not load has no calls to trace.
  if (shows_traceback && lua_getstack(state, 2, &caller) != 0)
    luaL_traceback(state, state, message, 1);
  return 1;
}

}  // namespace

int with_lua(FunctionRef<void(lua_State*)> work, bool shows_traceback, const SharedPolicy& policy) {
  const std::unique_ptr<lua_State, void (*)(lua_State*)> owner(luaL_newstate(), lua_close);
  lua_State* state = owner.get();
  if (state == nullptr) return complain({ErrorKind::memory, "cannot start Lua"});
  lua_pushcfunction(state, shows_traceback ? describe_error<true> : describe_error<false>);
  lua_pushcfunction(state, prepare_and_work);
  lua_pushlightuserdata(state, &work);
  lua_pushlightuserdata(state, const_cast<SharedPolicy*>(&policy));
  if (lua_pcall(state, 2, 0, 1) == LUA_OK) return exit_success;
  (void)std::fflush(stdout);
  warn(text("isthmus: {}", lua_tostring(state, -1)));
  return exit_bad_input;
}

void load_script(lua_State* state, const std::string& script, const char* mode) {
  if (luaL_loadfilex(state, script == "-" ? nullptr : script.c_str(), mode) == LUA_OK) return;
  // Lua stops at the first byte of that encoding's byte-order mark.
  const std::string_view message = lua_tostring(state, -1);
  if (message.ends_with("near '<\\255>'") || message.ends_with("near '<\\254>'")) {
    lua_pushliteral(state, "\nhelp: save the script as UTF-8, not as UTF-16");
    lua_concat(state, 2);
  }
  lua_error(state);
}

void call_script(lua_State* state, const std::string& script,
                 const std::vector<std::string>& arguments) {
  const auto count = static_cast<int>(arguments.size());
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
}

}  // namespace isthmus::cli
