// The Lua modules that `isthmus build` has compiled into an executable or an app library.
#pragma once

#include <lua.hpp>

namespace isthmus::lua {

/// In protected mode. `Module` is either image's `IsthmusModule`, and the last has no name.
template <typename Module>
void preload_modules(lua_State* state, const Module* module) {
  luaL_getsubtable(state, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
  for (; module->name != nullptr; ++module) {
    if (luaL_loadbufferx(state, module->chunk.data, module->chunk.size, "=module", "b") != LUA_OK)
      lua_error(state);
    lua_setfield(state, -2, module->name);
  }
  lua_pop(state, 1);
}

}  // namespace isthmus::lua
