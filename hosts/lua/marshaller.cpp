// The marshaller's rules, compiled for Lua, and their protection from Lua's errors.
#include "lua/host.hpp"

#include "marshal/rules/all.hpp"

template class isthmus::Marshaller<isthmus::lua::Host>;

namespace isthmus::lua {
namespace {

struct Protected {
  LuaRuntime& runtime;
  Call& call;
  Work work;
  Pending pending;
  int arguments;
  bool has_failed = false;
};

int run_protected(lua_State* state);

/// The caller of the function that we are in, past however many times we have protected it.
int level_of_script(lua_State* state) {
  int level = 0;
  lua_Debug frame;
  for (bool is_ours = true; is_ours && lua_getstack(state, level, &frame) != 0; ++level) {
    lua_getinfo(state, "f", &frame);
    is_ours = lua_tocfunction(state, -1) == run_protected;
    lua_pop(state, 1);
  }
  return level;
}

int run_protected(lua_State* state) {
  auto& job = *static_cast<Protected*>(lua_touserdata(state, -1));
  lua_settop(state, job.arguments);
  Host host(state, job.runtime, job.arguments, &job.pending);
  int count = Host::failed();
  try {
    Marshaller marshaller(host, job.call);
    count = job.work(marshaller, host);
  } catch (const std::bad_alloc&) {
    job.pending.error.reset();
  }
  if (count >= 0) return count;
  // Still protected, since making the error may itself run out of memory.
  static const Error out_of_memory{ErrorKind::memory, "out of memory"};
  lua_settop(state, 0);
  job.pending.exception != nullptr
      ? push_kept(state, job.pending.exception)
      : push_error(state, job.runtime, job.pending.error ? *job.pending.error : out_of_memory,
                   level_of_script(state));
  job.has_failed = true;
  return 1;
}

}  // namespace

int protect(lua_State* state, LuaRuntime& runtime, Call& call, int arguments, Work work) {
  const int top = lua_gettop(state);
  Protected job{runtime, call, work, {}, arguments};
  // The originals stay below, so that what the clean-ups touch is still alive.
  if (lua_checkstack(state, arguments + 8) == 0)
    return push_string(state, no_stack), Host::failed();
  lua_pushcfunction(state, run_protected);
  for (int index = 1; index <= arguments; ++index) lua_pushvalue(state, index);
  lua_pushlightuserdata(state, &job);
  const bool is_done = lua_pcall(state, arguments + 1, LUA_MULTRET, 0) == LUA_OK && !job.has_failed;
  return is_done ? lua_gettop(state) - top : Host::failed();
}

int marshal(lua_State* state, LuaRuntime& runtime, Work work) {
  int count = 0;
  {
    Call call(runtime, state);
    runtime.lock.claim(call.invocation.thread->id);
    count = protect(state, runtime, call, lua_gettop(state), work);
  }
  return count < 0 ? lua_error(state) : count;
}

int Host::call_generally(lua_State* state, const Plan& plan, void* address, Arguments arguments) {
  return marshal(state, static_cast<LuaRuntime&>(*plan.runtime),
                 [&](Marshaller& marshaller, Host& /*host*/) {
                   return marshaller.call(plan, address, arguments);
                 });
}

int Host::resume_generally(lua_State* state, const FastCall& fast, Arguments arguments,
                           std::byte* record, std::byte* result) {
  lua_settop(state, static_cast<int>(arguments.size()));
  return marshal(state, static_cast<LuaRuntime&>(*fast.plan->runtime),
                 [&](Marshaller& marshaller, Host& /*host*/) {
                   return marshaller.resume(fast, arguments, record, result);
                 });
}

}  // namespace isthmus::lua
