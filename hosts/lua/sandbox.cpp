#include "lua/sandbox.hpp"

#include "lua/boxes.hpp"
#include "lua/confinement.hpp"
#include "lua/errors.hpp"
#include "lua/module.hpp"
#include "lua/runtime.hpp"

namespace isthmus::lua {
namespace {

/// Text, and not an address, so that every copy of the engine has the same one.
constexpr const char* confined_key = "isthmus.confined";

void push_refusal(lua_State* state, const Failure& refusal) {
  push_error(state, LuaRuntime::of(state), refusal.value());
}

int raise_unsafe(lua_State* state) {
  const Policy& policy = *LuaRuntime::of(state).policy;
  push_refusal(state, policy.refuse_unsafe(string_at(state, lua_upvalueindex(1))));
  return lua_error(state);
}

}  // namespace

void push_reach_refusal(lua_State* state, const char* subject, const char* reached) {
  push_refusal(state, Policy::refuse_reach(subject, reached));
}

void confine(lua_State* state, const SharedPolicy& policy) {
  if (!policy) return;
  const int top = lua_gettop(state);
  luaL_checkstack(state, LUA_MINSTACK, nullptr);
  LuaRuntime::of(state).policy = policy;
  luaL_requiref(state, "isthmus", luaopen_isthmus, 0);
  lua_getfield(state, -1, "unsafe");
  take_all(state, "isthmus.unsafe.", raise_unsafe);
  lua_pop(state, 1);
  lua_setfield(state, LUA_REGISTRYINDEX, confined_key);
  if (policy->is_sandbox()) take_ways_out(state, false);
  lua_settop(state, top);
}

bool push_confined_module(lua_State* state) {
  if (lua_getfield(state, LUA_REGISTRYINDEX, confined_key) == LUA_TTABLE) return true;
  lua_pop(state, 1);
  return false;
}

}  // namespace isthmus::lua
