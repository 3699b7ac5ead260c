// What scripts can do with structs, buffers and handles. Each `fill` is of the table at the top of
// the stack.
#pragma once

#include "lua/host.hpp"
#include "lua/objects.hpp"

namespace isthmus::lua {

constexpr Host::Value receiver{1};

inline int give_text(lua_State* state, FunctionRef<std::string()> make) {
  return marshal(state, own_runtime(state), [&](Marshaller& /*marshaller*/, Host& host) {
    return give_one(host, host.make_bytes(make()));
  });
}

// members.cpp
void fill_metatable(lua_State* state, LuaRuntime& runtime, Library& home, const Struct& structure);
void fill_buffer_metatable(lua_State* state, LuaRuntime& runtime);
/// A table of them by name, which is empty for null.
void push_members(lua_State* state, const Struct* structure);
/// Takes that table, for the metatable below it.
void set_field_accessors(lua_State* state, LuaRuntime& runtime);

// handles.cpp
void fill_metatable(lua_State* state, LuaRuntime& runtime, Library& home, const Handle& handle);
void fill_guard_metatable(lua_State* state, LuaRuntime& runtime);

}  // namespace isthmus::lua
