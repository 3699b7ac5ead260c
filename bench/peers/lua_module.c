// The hand-written Lua peer, in the manual's manner: it checks types, but no ranges or NULs.
#include <lauxlib.h>
#include <lua.h>

#include "subject.h"

static int give_integer(lua_State* lua, lua_Integer value) {
  lua_pushinteger(lua, value);
  return 1;
}

static int give_number(lua_State* lua, lua_Number value) {
  lua_pushnumber(lua, value);
  return 1;
}

static int answer(lua_State* lua) { return give_integer(lua, bench_answer()); }

static int add(lua_State* lua) {
  return give_integer(lua, bench_add(luaL_checkinteger(lua, 1), luaL_checkinteger(lua, 2)));
}

static int mixed(lua_State* lua) {
  return give_number(lua, bench_mixed(luaL_checkinteger(lua, 1), luaL_checknumber(lua, 2),
                                      luaL_checkinteger(lua, 3), luaL_checknumber(lua, 4),
                                      luaL_checkinteger(lua, 5), luaL_checknumber(lua, 6),
                                      luaL_checkinteger(lua, 7), luaL_checkinteger(lua, 8)));
}

static int twelve(lua_State* lua) {
  lua_Integer v[12];
  for (int index = 0; index < 12; ++index) v[index] = luaL_checkinteger(lua, index + 1);
  return give_integer(
      lua, bench_twelve(v[0], v[1], v[2], v[3], v[4], v[5], v[6], v[7], v[8], v[9], v[10], v[11]));
}

static int length(lua_State* lua) {
  return give_integer(lua, bench_length(luaL_checkstring(lua, 1)));
}

static int greeting(lua_State* lua) {
  lua_pushstring(lua, bench_greeting());
  return 1;
}

static int ends(lua_State* lua) {
  size_t size;
  const char* data = luaL_checklstring(lua, 1, &size);
  return give_integer(lua, bench_ends((const uint8_t*)data, size));
}

static int split(lua_State* lua) {
  int low;
  lua_pushinteger(lua, bench_split(luaL_checkinteger(lua, 1), &low));
  lua_pushinteger(lua, low);
  return 2;
}

static int give_vector(lua_State* lua, Vec2 value) {
  *(Vec2*)lua_newuserdatauv(lua, sizeof value, 0) = value;
  luaL_setmetatable(lua, "Vec2");
  return 1;
}

static const Vec2* vector_at(lua_State* lua, int index) {
  return luaL_checkudata(lua, index, "Vec2");
}

static int vector(lua_State* lua) {
  lua_getfield(lua, 1, "x");
  lua_getfield(lua, 1, "y");
  return give_vector(lua, (Vec2){luaL_checknumber(lua, -2), luaL_checknumber(lua, -1)});
}

static int vector_field(lua_State* lua) {
  static const char* const fields[] = {"x", "y", NULL};
  const Vec2* value = vector_at(lua, 1);
  return give_number(lua, luaL_checkoption(lua, 2, NULL, fields) == 0 ? value->x : value->y);
}

static int dot(lua_State* lua) {
  return give_number(lua, bench_dot(*vector_at(lua, 1), *vector_at(lua, 2)));
}

static int plus(lua_State* lua) {
  return give_vector(lua, bench_plus(*vector_at(lua, 1), *vector_at(lua, 2)));
}

static int norm(lua_State* lua) { return give_number(lua, bench_norm(vector_at(lua, 1))); }

static lua_State* calling_state;

// An error may not jump across C's frames, so it waits on the stack, above the two arguments.
static int call_back(int value) {
  lua_State* lua = calling_state;
  if (lua_gettop(lua) > 2) return 0;
  lua_pushvalue(lua, 1);
  lua_pushinteger(lua, value);
  if (lua_pcall(lua, 1, 1, 0) != LUA_OK) return 0;
  const int result = lua_tointeger(lua, -1);
  lua_pop(lua, 1);
  return result;
}

static int with_callback(lua_State* lua, int (*function)(int (*)(int), int)) {
  luaL_checktype(lua, 1, LUA_TFUNCTION);
  const int value = luaL_checkinteger(lua, 2);
  lua_settop(lua, 2);
  lua_State* outer = calling_state;
  calling_state = lua;
  const int result = function(call_back, value);
  calling_state = outer;
  return lua_gettop(lua) > 2 ? lua_error(lua) : give_integer(lua, result);
}

static int apply(lua_State* lua) { return with_callback(lua, bench_apply); }

static int total(lua_State* lua) { return with_callback(lua, bench_total); }

static int cell(lua_State* lua) {
  const int value = luaL_checkinteger(lua, 1);
  Cell** slot = lua_newuserdatauv(lua, sizeof *slot, 0);
  *slot = bench_cell(value);
  luaL_setmetatable(lua, "Cell");
  return 1;
}

static int peek(lua_State* lua) {
  Cell** slot = luaL_checkudata(lua, 1, "Cell");
  return give_integer(lua, bench_peek(*slot, luaL_checkinteger(lua, 2)));
}

static int drop_cell(lua_State* lua) {
  bench_drop(*(Cell**)luaL_checkudata(lua, 1, "Cell"));
  return 0;
}

static int check(lua_State* lua) {
  const int status = bench_check(luaL_checkinteger(lua, 1));
  return status == 0 ? 0 : luaL_error(lua, "failed with %d", status);
}

static int copy(lua_State* lua) {
  char* text = bench_copy();
  lua_pushstring(lua, text);
  bench_release(text);
  return 1;
}

int luaopen_lua_module(lua_State* lua) {
  static const luaL_Reg vector_methods[] = {{"__index", vector_field}, {NULL, NULL}};
  static const luaL_Reg cell_methods[] = {{"peek", peek}, {"__gc", drop_cell}, {NULL, NULL}};
  static const luaL_Reg functions[] = {
      {"answer", answer}, {"add", add},           {"mixed", mixed},      {"twelve", twelve},
      {"length", length}, {"greeting", greeting}, {"ends", ends},        {"split", split},
      {"Vec2", vector},   {"dot", dot},           {"plus", plus},        {"norm", norm},
      {"apply", apply},   {"total", total},       {"total_here", total}, {"cell", cell},
      {"check", check},   {"copy", copy},         {NULL, NULL},
  };
  luaL_newmetatable(lua, "Vec2");
  luaL_setfuncs(lua, vector_methods, 0);
  luaL_newmetatable(lua, "Cell");
  luaL_setfuncs(lua, cell_methods, 0);
  lua_pushvalue(lua, -1);
  lua_setfield(lua, -2, "__index");
  luaL_newlib(lua, functions);
  return 1;
}
