// The engine's errors as Lua values.
#pragma once

#include <lua.hpp>

#include "lua/runtime.hpp"
#include "support/result.hpp"

namespace isthmus::lua {

/// Adds `Error` and the engine's classes to the table at the top of the stack.
void add_error_classes(lua_State* state, const LuaRuntime& runtime);

/// Wrong use is a string, as Lua's own errors are. The engine's are tables with `kind` and
/// `message`.
void push_error(lua_State* state, const LuaRuntime& runtime, const Error& error, int level = 1);

}  // namespace isthmus::lua
