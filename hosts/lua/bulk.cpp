#include "lua/bulk.hpp"

#include "lua/functions.hpp"
#include "lua/host.hpp"
#include "marshal/rules/bulk.hpp"

namespace isthmus::lua {
namespace {

class LuaArrays : public ByteArrays<Host> {
 public:
  LuaArrays(Host& host, const LuaRuntime& runtime) : ByteArrays(host), runtime_(runtime) {}

  /// Only the engine's own errors are tables.
  void raise_at(const Error& error, std::size_t index) const {
    if (!is_engine_error(error.kind)) return host().raise(error);
    constexpr int level_of_script = 2;  // Past `map`, and the function that protects it.
    lua_State* state = host().context();
    host().reserve(1);
    push_error(state, runtime_, error, level_of_script);
    lua_pushinteger(state, static_cast<lua_Integer>(index));
    lua_setfield(state, -2, "index");
    host().rethrow(runtime_.keep(state));
  }

 private:
  const LuaRuntime& runtime_;
};

/// Null after a failure.
const Plan* plan_to_map(Host& host, Host::Value function, void*& address) {
  if (!is_declared_function(host.context(), function.index)) {
    const Plan* plan = host.callable_of(function, address);
    if (plan == nullptr) host.raise(not_mappable(host.describe(function)));
    return plan;
  }
  const Result<const Plan*> plan = declared_plan(host.context(), function.index);
  if (!plan) return host.raise(plan.error()), nullptr;
  address = (*plan)->address;
  return *plan;
}

}  // namespace

int map_function(lua_State* state) {
  LuaRuntime& runtime = *upvalue<LuaRuntime>(state, 1);
  if (lua_gettop(state) == 0) lua_pushnil(state);
  // The function goes last, since a call's arguments start the stack.
  lua_rotate(state, 1, -1);
  const Host::Value function{lua_gettop(state)};
  return marshal(state, runtime, [&](Marshaller& marshaller, Host& host) {
    void* address = nullptr;
    const Plan* plan = plan_to_map(host, function, address);
    if (plan == nullptr) return Host::failed();
    LuaArrays arrays(host, runtime);
    Mapper mapper(marshaller, arrays, *plan, address);
    Host::Arguments arguments{state, static_cast<std::size_t>(function.index - 1)};
    if (mapper.ends_with_options(arguments)) {
      if (!mapper.set_options(arguments[plan->visible])) return Host::failed();
      arguments.count = plan->visible;
    }
    return mapper.map(arguments);
  });
}

}  // namespace isthmus::lua
