#include "lua/errors.hpp"

#include "lua/boxes.hpp"

namespace isthmus::lua {
namespace {

int show_error(lua_State* state) {
  lua_getfield(state, 1, "text");
  return 1;
}

int concatenate_error(lua_State* state) {
  luaL_tolstring(state, 1, nullptr);
  luaL_tolstring(state, 2, nullptr);
  lua_concat(state, 2);
  return 1;
}

/// So that code written for string errors, such as `err:find(…)`, works on these too.
int call_on_text(lua_State* state) {
  luaL_tolstring(state, 1, nullptr);
  lua_replace(state, 1);
  lua_pushvalue(state, lua_upvalueindex(1));
  lua_insert(state, 1);
  lua_call(state, lua_gettop(state) - 1, LUA_MULTRET);
  return lua_gettop(state);
}

void push_base_class(lua_State* state) {
  lua_newtable(state);
  lua_pushliteral(state, "");
  const bool has_strings = luaL_getmetafield(state, -1, "__index") != LUA_TNIL;
  for (const char* name : {"find", "match", "gmatch", "gsub", "sub", "lower"}) {
    if (!has_strings) break;
    lua_getfield(state, -1, name);
    lua_pushcclosure(state, call_on_text, 1);
    lua_setfield(state, -4, name);
  }
  lua_pop(state, has_strings ? 2 : 1);
  lua_pushvalue(state, -1);
  lua_setfield(state, -2, "__index");
}

}  // namespace

void add_error_classes(lua_State* state, const LuaRuntime& runtime) {
  const int module = lua_gettop(state);
  runtime.push(state, Table::error_classes);
  push_base_class(state);
  for (auto kind = static_cast<int>(ErrorKind::declaration);
       kind <= static_cast<int>(ErrorKind::busy); ++kind) {
    const char* name = class_name(static_cast<ErrorKind>(kind)).data();
    const std::array<luaL_Reg, 3> metamethods{
        {{"__tostring", show_error}, {"__concat", concatenate_error}, {}}};
    lua_newtable(state);
    luaL_setfuncs(state, metamethods.data(), 0);
    lua_pushstring(state, name);
    lua_setfield(state, -2, "kind");
    lua_pushvalue(state, -1);
    lua_setfield(state, -2, "__index");
    lua_pushvalue(state, -2);
    lua_setmetatable(state, -2);
    lua_pushvalue(state, -1);
    lua_rawseti(state, module + 1, kind);
    lua_setfield(state, module, name);
  }
  lua_setfield(state, module, "Error");
  lua_pop(state, 1);
}

void push_error(lua_State* state, const LuaRuntime& runtime, const Error& error, int level) {
  luaL_where(state, level);
  push_string(state, class_name(error.kind));
  lua_pushliteral(state, ": ");
  push_string(state, error.message);
  lua_concat(state, 4);
  if (!is_engine_error(error.kind)) return;

  lua_createtable(state, 0, 3);
  lua_insert(state, -2);
  lua_setfield(state, -2, "text");
  push_string(state, std::string_view(error.message).substr(error.reason_at));
  lua_setfield(state, -2, "message");
  if (error.kind == ErrorKind::status) {
    lua_pushinteger(state, error.code);
    lua_setfield(state, -2, "code");
  }
  runtime.push(state, Table::error_classes);
  lua_rawgeti(state, -1, static_cast<int>(error.kind));
  lua_setmetatable(state, -3);
  lua_pop(state, 1);
}

}  // namespace isthmus::lua
