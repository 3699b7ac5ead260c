// What `--sandbox` takes from Lua's standard libraries. App libraries compile this too, so it needs
// nothing of the engine.
#pragma once

#include <lua.hpp>

namespace isthmus::lua {

/// In protected mode, after `luaL_openlibs`. What is taken stays in place, and raises.
void take_ways_out(lua_State* state, bool takes_exit);

/// Replaces each function of the table at the top of the stack. The stand-in's first upvalue is
/// `prefix` and that function's name.
void take_all(lua_State* state, const char* prefix, lua_CFunction stand_in);

/// Pushes the error for what has been taken. The Lua host and the app runtime each define it.
void push_reach_refusal(lua_State* state, const char* subject, const char* reached);

}  // namespace isthmus::lua
