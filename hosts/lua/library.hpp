// A linked library as a Lua table, and its types as values.
#pragma once

#include "lua/runtime.hpp"

namespace isthmus::lua {

void set_up_type_metatable(lua_State* state, LuaRuntime& runtime);

/// Each entry is made on first use, and then stays in the table.
void push_library(lua_State* state, Library& library);

}  // namespace isthmus::lua
