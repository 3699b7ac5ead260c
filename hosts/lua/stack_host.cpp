#include "lua/stack_host.hpp"

namespace isthmus::lua {
namespace {

/// Called with one value of each kind, and the runtime as its upvalue.
int compare_with_api(lua_State* state) {
  LuaRuntime& runtime = *upvalue<LuaRuntime>(state, 1);
  const StackHost::Cell* function = StackHost::function_of(state);
  const Host api(state, runtime, lua_gettop(state));
  const auto agree = [&]<typename T>(const StackHost& direct, Host::Value value, T,
                                     const auto& peek) {
    T theirs{};
    T ours{};
    const bool is_read = peek(api, value, theirs);
    return peek(direct, value, ours) == is_read && (!is_read || ours == theirs);
  };
  bool is_same = function + lua_gettop(state) + 1 == StackHost::top_of(state) &&
                 StackHost::first_upvalue(*function) == &runtime;
  for (Host::Value value{1}; is_same && value.index <= lua_gettop(state); ++value.index) {
    const StackHost direct(state, runtime, function);
    is_same = direct.is_null(value) == api.is_null(value) &&
              direct.object_of(value) == api.object_of(value) &&
              agree(direct, value, std::int64_t{},
                    [](auto& host, auto at, auto& out) { return host.peek_integer(at, out); }) &&
              agree(direct, value, double{},
                    [](auto& host, auto at, auto& out) { return host.peek_real(at, out); }) &&
              agree(direct, value, bool{},
                    [](auto& host, auto at, auto& out) { return host.peek_boolean(at, out); }) &&
              agree(direct, value, static_cast<void*>(nullptr),
                    [](auto& host, auto at, auto& out) { return host.peek_pointer(at, out); }) &&
              agree(direct, value, std::string_view{},
                    [](auto& host, auto at, auto& out) { return host.peek_text(at, out); });
  }
  lua_pushboolean(state, static_cast<int>(is_same));
  return 1;
}

}  // namespace

bool StackHost::has_known_layout(lua_State* state) {
  // Nothing is followed until the word that should be the top has moved as a top does.
  const Cell* before = top_of(state);
  push_address(state, &LuaRuntime::of(state));
  if (top_of(state) != before + 1) return lua_pop(state, 1), false;

  lua_pushcclosure(state, compare_with_api, 1);
  const int function = lua_gettop(state);
  lua_pushnil(state);
  lua_pushboolean(state, 0);
  lua_pushboolean(state, 1);
  lua_pushinteger(state, -1234567890123);
  lua_pushnumber(state, 0.1);
  lua_pushlightuserdata(state, state);
  lua_pushliteral(state, "short");
  lua_pushliteral(state, "a string that is too long for Lua to keep only one copy of it");
  push_box<ObjectBox>(state, 1);
  push_box<ObjectBox>(state, 2);
  lua_call(state, lua_gettop(state) - function, 1);
  const bool is_known = lua_toboolean(state, -1) != 0;
  lua_pop(state, 1);
  return is_known;
}

}  // namespace isthmus::lua
