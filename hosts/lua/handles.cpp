// The metamethods of what has to be released: handles, with their methods, and callbacks' guards.
#include "lua/functions.hpp"
#include "lua/metamethods.hpp"

namespace isthmus::lua {
namespace {

HandleState& own_handle(lua_State* state) { return check_box<HandleBox>(state, 1, "handle").state; }

int close_handle(lua_State* state) {
  HandleState& handle = own_handle(state);
  LuaRuntime& runtime = own_runtime(state);
  runtime.lock.claim();
  if (const Result<> closed = runtime.handles.close(handle); closed) {
    return 0;
  } else {  // NOLINT(readability-else-after-return): the result must be gone before the jump.
    push_error(state, runtime, closed.error());
  }
  return lua_error(state);
}

int finalize_handle(lua_State* state) {
  HandleState& handle = own_handle(state);
  if (handle.phase == HandleState::Phase::released) return 0;
  LuaRuntime& runtime = own_runtime(state);
  runtime.lock.claim();
  if (!runtime.has_known_layout && !handle.parents.empty())
    runtime.remember(state, 1);  // Cheaper than the search for it.
  runtime.handles.abandon(handle);
  if (handle.phase == HandleState::Phase::released) return 0;
  handle.is_retained = true;
  Host(state, runtime, 1).pin_globally(reinterpret_cast<std::uintptr_t>(&handle), receiver);
  return 0;
}

int is_handle_closed(lua_State* state) {
  lua_pushboolean(state, static_cast<int>(!own_handle(state).is_open()));
  return 1;
}

int show_handle(lua_State* state) {
  const HandleState& handle = own_handle(state);
  return give_text(state, [&] { return show(handle); });
}

/// Binds a method on first use. Its upvalues are the runtime, the handle's library, and its type.
int find_method(lua_State* state) {
  const std::string_view name = string_at(state, 2);
  std::pair<Library*, const Method*> found;
  for_each_method(*upvalue<Library>(state, 2), *upvalue<const Handle>(state, 3),
                  [&](Library& library, const Method& method) {
                    if (found.second == nullptr && method.member_name() == name)
                      found = {&library, &method};
                  });
  if (found.second != nullptr) {
    push_function(state, own_runtime(state), *found.first, *found.second);
  } else if (name == "closed") {
    lua_pushcfunction(state, is_handle_closed);
  } else {
    return 0;
  }
  lua_pushvalue(state, 2);
  lua_pushvalue(state, -2);
  lua_rawset(state, 1);
  return 1;
}

/// The first time only dooms it, so that a handle in the same garbage can still call back.
int finalize_guard(lua_State* state) {
  auto& guard = check_box<GuardBox>(state, 1, "callback");
  LuaRuntime& runtime = own_runtime(state);
  if (!std::exchange(guard.is_doomed, true)) {
    lua_getmetatable(state, 1);
    lua_setmetatable(state, 1);
  } else if (runtime.guarded.erase(guard.callback) > 0) {
    release_callback(*std::exchange(guard.callback, nullptr));
  }
  return 0;
}

}  // namespace

void fill_metatable(lua_State* state, LuaRuntime& runtime, Library& home, const Handle& handle) {
  set_functions(
      state, runtime,
      {{"__gc", finalize_handle}, {"__close", close_handle}, {"__tostring", show_handle}});
  push_members(state, handle.underlying.structure);
  set_functions(state, runtime, {{"close", close_handle}});
  lua_createtable(state, 0, 1);
  for (const void* known : std::initializer_list<const void*>{&runtime, &home, &handle})
    push_address(state, known);
  lua_pushcclosure(state, find_method, 3);
  lua_setfield(state, -2, "__index");
  lua_setmetatable(state, -2);
  if (handle.underlying.structure != nullptr) return set_field_accessors(state, runtime);
  lua_setfield(state, -2, "__index");
}

void fill_guard_metatable(lua_State* state, LuaRuntime& runtime) {
  set_functions(state, runtime, {{"__gc", finalize_guard}});
}

}  // namespace isthmus::lua
