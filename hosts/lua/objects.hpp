// Making structs, buffers and handles as userdata, each with its class's metatable.
#pragma once

#include "lua/boxes.hpp"
#include "lua/runtime.hpp"

namespace isthmus::lua {

void set_up_object_metatables(lua_State* state, LuaRuntime& runtime);

/// With room for `count` zeroed elements.
Object& push_object(lua_State* state, LuaRuntime& runtime, Library* library, const Type& type,
                    std::size_t count, bool is_buffer);

void push_handle(lua_State* state, LuaRuntime& runtime, Library& library, const Handle& type);

/// Adds functions whose first upvalue is the runtime to the table at the top of the stack.
void set_functions(lua_State* state, LuaRuntime& runtime,
                   std::initializer_list<luaL_Reg> functions);
/// Inside one of those.
inline LuaRuntime& own_runtime(lua_State* state) { return *upvalue<LuaRuntime>(state, 1); }

}  // namespace isthmus::lua
