#include "lua/objects.hpp"

#include "lua/metamethods.hpp"

namespace isthmus::lua {
namespace {

void name_metatable(lua_State* state, const char* name) {
  for (const char* key : {"__name", "__metatable"}) {
    lua_pushstring(state, name);
    lua_setfield(state, -2, key);
  }
}

/// Gives the userdata at the top of the stack the metatable of a struct or a handle.
template <typename Declared>
void set_class(lua_State* state, LuaRuntime& runtime, Library& home, const Declared& declared) {
  runtime.push(state, Table::classes);
  if (lua_rawgetp(state, -1, &declared) == LUA_TNIL) [[unlikely]] {
    luaL_checkstack(state, LUA_MINSTACK, nullptr);
    lua_pop(state, 1);
    lua_newtable(state);
    name_metatable(state, declared.public_name.c_str());
    runtime.push_anchor(state, home);
    lua_rawseti(state, -2, 1);
    fill_metatable(state, runtime, home, declared);
    lua_pushvalue(state, -1);
    lua_rawsetp(state, -3, &declared);
  }
  lua_setmetatable(state, -3);
  lua_pop(state, 1);
}

/// A box with `size` zeroed bytes after it, aligned for `type`.
template <typename Box>
Box& push_with_memory(lua_State* state, int user_values, const Type& type, Uint128 size) {
  if (size > PTRDIFF_MAX / 2) luaL_error(state, "MemoryError: the buffer is larger than memory");
  const std::size_t alignment = type.alignment();
  const std::size_t room = static_cast<std::size_t>(size) + (alignment > 8 ? alignment : 0);
  Box& box = push_box<Box>(state, user_values, room);
  box.object.type = &type;
  box.object.data =
      reinterpret_cast<std::byte*>(align_up(reinterpret_cast<std::uintptr_t>(&box + 1), alignment));
  zero_small(box.object.data, static_cast<std::size_t>(size));
  return box;
}

}  // namespace

void set_functions(lua_State* state, LuaRuntime& runtime,
                   std::initializer_list<luaL_Reg> functions) {
  for (const auto& [name, function] : functions) {
    push_address(state, &runtime);
    lua_pushcclosure(state, function, 1);
    lua_setfield(state, -2, name);
  }
}

void set_up_object_metatables(lua_State* state, LuaRuntime& runtime) {
  runtime.push(state, Table::guard_metatable);
  fill_guard_metatable(state, runtime);
  runtime.push(state, Table::buffer_metatable);
  name_metatable(state, "buffer");
  fill_buffer_metatable(state, runtime);
  lua_pop(state, 2);
}

Object& push_object(lua_State* state, LuaRuntime& runtime, Library* library, const Type& type,
                    std::size_t count, bool is_buffer) {
  Object& object =
      push_with_memory<ObjectBox>(state, is_buffer ? 2 : 1, type, Uint128{count} * type.size())
          .object;
  object.is_buffer = is_buffer;
  if (!is_buffer) {
    object.type = &type.structure->type;
    object.library = &library->home_of(*type.structure);
    set_class(state, runtime, *object.library, *type.structure);
    return object;
  }
  object.count = count;
  object.library = library;
  runtime.push(state, Table::buffer_metatable);
  lua_setmetatable(state, -2);
  if (library != nullptr) {
    runtime.push_anchor(state, *library);
    lua_setiuservalue(state, -2, 2);
  }
  return object;
}

void push_handle(lua_State* state, LuaRuntime& runtime, Library& library, const Handle& type) {
  const bool is_ours = type.form == HandleForm::allocated;
  auto& box =
      push_with_memory<HandleBox>(state, 1, type.underlying, is_ours ? type.underlying.size() : 0);
  box.object.library = &library;
  box.state.type = &type;
  if (type.underlying.structure != nullptr) box.state.fields = &box.object;
  set_class(state, runtime, library, type);
}

}  // namespace isthmus::lua
