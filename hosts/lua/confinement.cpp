#include "lua/confinement.hpp"

#include <algorithm>
#include <initializer_list>
#include <string_view>

namespace isthmus::lua {
namespace {

using KeptNames = std::initializer_list<std::string_view>;

/// A stand-in's upvalues are its name and what it would reach.
int raise_reach(lua_State* state) {
  const char* name = lua_pushfstring(state, "`%s`", lua_tostring(state, lua_upvalueindex(1)));
  push_reach_refusal(state, name, lua_tostring(state, lua_upvalueindex(2)));
  return lua_error(state);
}

/// Its third upvalue is the original.
int call_original(lua_State* state) {
  lua_pushvalue(state, lua_upvalueindex(3));
  lua_insert(state, 1);
  lua_call(state, lua_gettop(state) - 1, LUA_MULTRET);
  return lua_gettop(state);
}

/// For the functions of `io` that take either a stream or a file's name.
int call_unless_named(lua_State* state) {
  return lua_isstring(state, 1) != 0 ? raise_reach(state) : call_original(state);
}

/// A reader function hides its chunk until Lua has begun on it, so Lua's own mode is the guard.
int load_text_only(lua_State* state) {
  const bool takes_text =
      std::string_view(luaL_optstring(state, 3, "t")).find('t') != std::string_view::npos;
  lua_settop(state, std::max(lua_gettop(state), 3));  // A fourth argument counts even if it is nil.
  lua_pushstring(state, takes_text ? "t" : "");
  lua_replace(state, 3);
  const int count = call_original(state);
  if (lua_type(state, 2) != LUA_TSTRING ||
      !std::string_view(lua_tostring(state, 2)).starts_with("attempt to load a binary chunk"))
    return count;
  lua_settop(state, 1);
  push_reach_refusal(state, "a binary chunk", "the interpreter's memory");
  return 2;
}

int refuse_module(lua_State* state) {
  luaL_checktype(state, 1, LUA_TSTRING);
  push_reach_refusal(state, lua_pushfstring(state, "require(\"%s\")", lua_tostring(state, 1)),
                     "files and native modules");
  return lua_error(state);
}

/// The table at the top of the stack, whose functions are replaced in place.
class LibraryTable {
 public:
  LibraryTable(lua_State* state, const char* prefix) : state_(state), prefix_(prefix) {}

  /// The stand-in cannot reach the original.
  void take(KeptNames names, const char* reached, lua_CFunction stand_in = raise_reach) const {
    for (const std::string_view name : names) {
      lua_pushlstring(state_, name.data(), name.size());
      push_subject(reached);
      lua_pushcclosure(state_, stand_in, 2);
      lua_rawset(state_, -3);
    }
  }

  /// Also takes what a later Lua may add.
  void take_all_but(KeptNames kept, const char* reached,
                    lua_CFunction stand_in = raise_reach) const {
    for (lua_pushnil(state_); lua_next(state_, -2) != 0; lua_pop(state_, 1)) {
      const std::string_view name = lua_tostring(state_, -2);
      if (!lua_isfunction(state_, -1) || std::count(kept.begin(), kept.end(), name) != 0) continue;
      lua_copy(state_, -3, -1);
      take({name}, reached, stand_in);
    }
  }

  void guard(const char* name, const char* reached, lua_CFunction checker) const {
    lua_pushstring(state_, name);
    push_subject(reached);
    lua_getfield(state_, -4, name);
    lua_pushcclosure(state_, checker, 3);
    lua_rawset(state_, -3);
  }

 private:
  /// After the function's own name.
  void push_subject(const char* reached) const {
    lua_pushfstring(state_, "%s%s", prefix_, lua_tostring(state_, -1));
    lua_pushstring(state_, reached);
  }

  lua_State* state_;
  const char* prefix_;
};

LibraryTable push_standard(lua_State* state, const char* name, const char* prefix) {
  lua_getglobal(state, name);
  luaL_checktype(state, -1, LUA_TTABLE);
  return {state, prefix};
}

/// The three standard streams stay: they are what the script's user gave it.
void take_files(lua_State* state) {
  const LibraryTable base = push_standard(state, LUA_GNAME, "");
  base.take({"dofile", "loadfile"}, "files");
  base.guard("load", "", load_text_only);

  const LibraryTable io = push_standard(state, LUA_IOLIBNAME, "io.");
  io.take_all_but({"close", "flush", "input", "lines", "output", "read", "type", "write"}, "files");
  io.take({"popen"}, "processes");
  for (const char* name : {"input", "lines", "output"}) io.guard(name, "files", call_unless_named);

  const LibraryTable os = push_standard(state, LUA_OSLIBNAME, "os.");
  os.take_all_but({"clock", "date", "difftime", "exit", "time"}, "files");
  os.take({"execute"}, "processes");
  os.take({"getenv"}, "the process's environment");
}

/// `require` still finds what is loaded or preloaded.
void take_modules(lua_State* state) {
  const LibraryTable package = push_standard(state, LUA_LOADLIBNAME, "package.");
  package.take_all_but({}, "files");
  package.take({"loadlib"}, "native modules");
  for (const char* name : {"path", "cpath"}) {
    lua_pushliteral(state, "");
    lua_setfield(state, -2, name);
  }
  lua_getfield(state, -1, "searchers");
  lua_createtable(state, 2, 0);
  lua_rawgeti(state, -2, 1);
  lua_rawseti(state, -2, 1);
  lua_pushcfunction(state, refuse_module);
  lua_rawseti(state, -2, 2);
  lua_setfield(state, -3, "searchers");
}

}  // namespace

void take_ways_out(lua_State* state, bool takes_exit) {
  const int top = lua_gettop(state);
  luaL_checkstack(state, LUA_MINSTACK, nullptr);
  take_files(state);
  take_modules(state);
  if (takes_exit) push_standard(state, LUA_OSLIBNAME, "os.").take({"exit"}, "the whole process");
  // Even `getinfo` would give away the functions that are guarded above.
  push_standard(state, LUA_DBLIBNAME, "debug.")
      .take_all_but({"traceback"}, "the interpreter's memory");
  lua_settop(state, top);
}

void take_all(lua_State* state, const char* prefix, lua_CFunction stand_in) {
  LibraryTable(state, prefix).take_all_but({}, "", stand_in);
}

}  // namespace isthmus::lua
