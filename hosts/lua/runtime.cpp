#include "lua/runtime.hpp"

#include <cstdio>

#include "lua/stack_host.hpp"
#include "marshal/fast_callback.hpp"

namespace isthmus::lua {
namespace {

const char runtime_key = 0;
/// Stands for the error that there was no memory to keep.
char unkept_error = 0;

// What `enter` did.
constexpr std::uintptr_t already_held = 0;
constexpr std::uintptr_t visiting = 1;

/// Finalizers that were set before the module loaded run after its own, and may still call C. So
/// the engine's memory is kept until Lua frees `sentinel`, which it does after the last of them.
struct Afterlife {
  lua_State* main_thread;
  lua_Alloc allocate;
  void* allocator_data;
  const std::byte* sentinel;
  std::shared_ptr<LuaRuntime> runtime;
  std::unordered_map<const void*, std::shared_ptr<Library>>* libraries;

  static void* watch(void* data, void* block, std::size_t old_size, std::size_t new_size) {
    auto* self = static_cast<Afterlife*>(data);
    const bool is_end =
        block != nullptr && new_size == 0 &&
        reinterpret_cast<std::uintptr_t>(self->sentinel) - reinterpret_cast<std::uintptr_t>(block) <
            old_size;
    void* outcome = self->allocate(self->allocator_data, block, old_size, new_size);
    if (is_end) {
      lua_setallocf(self->main_thread, self->allocate, self->allocator_data);
      self->libraries->clear();
      delete self;
    }
    return outcome;
  }
};

bool push_direct(lua_State* state, const void* reference) {
  const auto bits = reinterpret_cast<std::uintptr_t>(reference);
  if ((bits & direct_mark) == 0) return false;
  push_cell(state, {bits & ~direct_mark, Tag::closure});
  return true;
}

const char* weakness_of(Table table) {
  if (table == Table::by_address || table == Table::classes) return "v";
  return table == Table::addresses || table == Table::anchors || table == Table::identities
             ? "k"
             : nullptr;
}

}  // namespace

/// A coroutine for Lua code that no script's call is there to run. Null if there is no memory.
class LuaRuntime::Spare {
 public:
  explicit Spare(const LuaRuntime& runtime) : runtime_(runtime) {
    runtime.try_on_helper(0, [&](lua_State* helper) {
      lua_State* made = lua_newthread(helper);
      reference_ = luaL_ref(helper, LUA_REGISTRYINDEX);
      state_ = made;
    });
  }
  Spare(const Spare&) = delete;
  Spare& operator=(const Spare&) = delete;
  ~Spare() { runtime_.drop_reference(reference_); }

  [[nodiscard]] lua_State* state() const { return state_; }

 private:
  const LuaRuntime& runtime_;
  lua_State* state_ = nullptr;
  int reference_ = LUA_NOREF;
};

bool LuaRuntime::try_on_helper(int count, FunctionRef<void(lua_State*)> work) const {
  const auto run = [](lua_State* helper) {
    const auto& given = *static_cast<decltype(work)*>(lua_touserdata(helper, -1));
    lua_pop(helper, 1);
    return given(helper), 0;
  };
  lua_pushcfunction(helper_, run);
  lua_insert(helper_, -count - 1);
  push_address(helper_, &work);
  if (lua_pcall(helper_, count + 1, 0, 0) == LUA_OK) return true;
  lua_pop(helper_, 1);
  return false;
}

void* LuaRuntime::keep(lua_State* state) const {
  void* kept = &unkept_error;
  lua_xmove(state, helper_, 1);
  try_on_helper(1, [&](lua_State* helper) {
    // Shifted, since the reference of nil is -1, and null means no value.
    kept = reinterpret_cast<void*>(std::intptr_t{luaL_ref(helper, LUA_REGISTRYINDEX)} + 2);
  });
  return kept;
}

void push_kept(lua_State* state, void* kept) {
  if (kept == &unkept_error) return push_string(state, no_memory);
  const auto reference = static_cast<int>(reinterpret_cast<std::intptr_t>(kept) - 2);
  lua_rawgeti(state, LUA_REGISTRYINDEX, reference);
  luaL_unref(state, LUA_REGISTRYINDEX, reference);
}

void push_pin_table(lua_State* state, int index, bool is_needed) {
  const int type = lua_getiuservalue(state, index, 1);
  if (type == LUA_TUSERDATA) {
    push_pin_table(state, lua_gettop(state), is_needed);
    lua_remove(state, -2);
  } else if (type != LUA_TTABLE && is_needed) {
    lua_pop(state, 1);
    lua_createtable(state, 0, 2);
    lua_pushvalue(state, -1);
    lua_setiuservalue(state, index, 1);
  }
}

void drop_from_pin_table(lua_State* state, std::uintptr_t key) {
  if (lua_istable(state, -1)) {
    lua_pushnil(state);
    lua_rawseti(state, -2, static_cast<lua_Integer>(key));
  }
  lua_pop(state, 1);
}

LuaRuntime& LuaRuntime::of(lua_State* state) {
  using Owner = std::shared_ptr<LuaRuntime>;
  if (lua_rawgetp(state, LUA_REGISTRYINDEX, &runtime_key) == LUA_TNIL) {
    lua_pop(state, 1);
    // The plain pointer stays good after `close` has passed the ownership on.
    auto* sentinel = new (lua_newuserdatauv(state, sizeof(std::pair<LuaRuntime*, Owner>), 0))
        std::pair<LuaRuntime*, Owner>;
    lua_createtable(state, 0, 1);
    lua_pushcfunction(state, close);
    lua_setfield(state, -2, "__gc");
    lua_pushvalue(state, -2);
    lua_rawsetp(state, LUA_REGISTRYINDEX, &runtime_key);
    sentinel->second = std::make_shared<LuaRuntime>();
    sentinel->first = sentinel->second.get();
    lua_setmetatable(state, -2);
    sentinel->first->set_up(state);
  }
  LuaRuntime* runtime = *static_cast<LuaRuntime**>(lua_touserdata(state, -1));
  lua_pop(state, 1);
  return *runtime;
}

void LuaRuntime::set_up(lua_State* state) {
  for (std::size_t index = 0; index < tables_.size(); ++index) {
    lua_newtable(state);
    if (const char* mode = weakness_of(static_cast<Table>(index))) {
      lua_createtable(state, 0, 1);
      lua_pushstring(state, mode);
      lua_setfield(state, -2, "__mode");
      lua_setmetatable(state, -2);
    }
    tables_[index] = luaL_ref(state, LUA_REGISTRYINDEX);
  }
  helper_ = lua_newthread(state);
  luaL_ref(state, LUA_REGISTRYINDEX);
  push_string(state, no_stack);
  luaL_ref(state, LUA_REGISTRYINDEX);
}

int LuaRuntime::close(lua_State* state) {
  auto* sentinel =
      static_cast<std::pair<LuaRuntime*, std::shared_ptr<LuaRuntime>>*>(lua_touserdata(state, 1));
  LuaRuntime& self = *sentinel->first;
  self.lock.claim();
  self.lock.close();
  self.shut_down();
  for (Callback* callback : std::exchange(self.guarded, {})) release_callback(*callback);
  self.is_closed = true;

  lua_rawgeti(state, LUA_REGISTRYINDEX, LUA_RIDX_MAINTHREAD);
  auto* afterlife = new Afterlife{.main_thread = lua_tothread(state, -1),
                                  .sentinel = reinterpret_cast<std::byte*>(sentinel),
                                  .runtime = std::move(sentinel->second),
                                  .libraries = &self.anchored_};
  afterlife->allocate = lua_getallocf(state, &afterlife->allocator_data);
  lua_setallocf(state, Afterlife::watch, afterlife);
  return 0;
}

void LuaRuntime::end_with_process() {
  if (!lock.is_mine() || is_closed) return;
  release_everything();
}

void* LuaRuntime::remember(lua_State* state, int index) const {
  void* address = const_cast<void*>(lua_topointer(state, index));
  push(state, Table::by_address);
  lua_pushvalue(state, index);
  lua_rawsetp(state, -2, address);
  push(state, Table::addresses);
  lua_pushvalue(state, index);
  lua_pushboolean(state, 1);
  lua_rawset(state, -3);
  lua_pop(state, 2);
  return address;
}

void LuaRuntime::find(lua_State* state, const void* address) const {
  if (push_direct(state, address)) return;
  push(state, Table::by_address);
  if (lua_rawgetp(state, -1, address) == LUA_TNIL) {
    // What awaits finalization has left weak values but not weak keys. One pass restores it all.
    push(state, Table::addresses);
    for (lua_pushnil(state); lua_next(state, -2) != 0;) {
      lua_copy(state, -2, -1);
      lua_rawsetp(state, -5, lua_topointer(state, -1));
    }
    lua_pop(state, 2);
    lua_rawgetp(state, -1, address);
  }
  lua_remove(state, -2);
}

/// An anchor has no finalizer, since what it keeps must outlast every finalizer that can reach it.
void LuaRuntime::push_anchor(lua_State* state, Library& library) {
  push(state, Table::classes);
  if (lua_rawgetp(state, -1, &library) == LUA_TNIL) {
    lua_pop(state, 1);
    const void* anchor = lua_newuserdatauv(state, 0, 0);
    lua_pushvalue(state, -1);
    lua_rawsetp(state, -3, &library);
    push(state, Table::anchors);
    lua_pushvalue(state, -2);
    lua_pushboolean(state, 1);
    lua_rawset(state, -3);
    anchored_[anchor] = library.shared_from_this();
    if (anchored_.size() >= next_sweep_) drop_unanchored(state);
    lua_pop(state, 1);
  }
  lua_remove(state, -2);
}

/// The table of anchors is at the top of the stack.
void LuaRuntime::drop_unanchored(lua_State* state) {
  decltype(anchored_) alive;
  for (lua_pushnil(state); lua_next(state, -2) != 0; lua_pop(state, 1)) {
    alive.insert(anchored_.extract(lua_touserdata(state, -2)));
  }
  anchored_.swap(alive);
  next_sweep_ = (anchored_.size() * 2) + 16;
}

void* LuaRuntime::unlock() {
  if (live_callbacks == 0 && !lock.has_visitors()) return nullptr;
  lock.release();
  return this;
}

void LuaRuntime::relock(void* token) {
  if (token != nullptr) lock.acquire();
}

Runtime::Entry LuaRuntime::enter() {
  constexpr std::string_view refusal =
      "Lua runs on one thread at a time, and it was closed or stayed out of C for too long";
  if (lock.is_mine()) return {.token = already_held, .refusal = is_closed ? refusal : ""};
  return {.token = visiting, .refusal = lock.visit() ? "" : refusal};
}

void LuaRuntime::leave(const Entry& entry) {
  if (entry.token == visiting) lock.end_visit();
}

Runtime::Served LuaRuntime::serve_fast(const Callback& callback, void* host,
                                       const std::byte* record, std::byte* result) {
  auto* state = static_cast<lua_State*>(host);
  if (state == nullptr || !has_known_layout || lua_checkstack(state, LUA_MINSTACK) == 0)
    return {Read::mismatch};
  const std::ptrdiff_t height = top_cell(state) - function_cell(state);
  Served served{Read::mismatch};
  if (push_direct(state, callback.function) ||
      (push(state, Table::by_address),
       lua_rawgetp(state, -1, callback.function) == LUA_TFUNCTION)) {
    StackHost stack(state, *this, function_cell(state));
    const Host::Value function{static_cast<int>(stack.arguments().size())};
    Host::Made returned;
    served.read = isthmus::serve_fast(stack, *callback.plan, function, record, result, returned);
    if (served.read == Read::raised || (served.read == Read::mismatch && returned))
      served.value = keep(state);
    if (served.value == &unkept_error) served.read = Read::raised;
  }
  set_top_cell(state, function_cell(state) + height);
  return served;
}

HostException LuaRuntime::serve(const Callback& callback, Frame& frame, Call& call,
                                void* returned) {
  std::optional<Spare> spare;
  if (call.invocation.host == nullptr) call.invocation.host = spare.emplace(*this).state();
  auto* state = static_cast<lua_State*>(call.invocation.host);
  if (state == nullptr) return &unkept_error;
  const int top = lua_gettop(state);
  const int count = protect(state, *this, call, 0, [&](Marshaller& marshaller, Host& host) {
    const bool is_served = returned != nullptr
                               ? marshaller.serve_result(frame, host.take_kept(returned))
                               : marshaller.serve(frame, host.recall_remembered(callback.function));
    return is_served ? 0 : Host::failed();
  });
  HostException exception = count < 0 ? keep(state) : nullptr;
  lua_settop(state, top);
  call.invocation.host = spare ? nullptr : state;
  return exception;
}

Invocation& LuaRuntime::secure(FastCall& call) {
  auto* state = static_cast<lua_State*>(const_cast<void*>(call.arguments));
  return secure_once(*this, call, state, [&](Call& secured) {
    Host host(state, *this, lua_gettop(state));
    Marshaller(host, secured).secure(*call.plan, {state, call.plan->visible});
  });
}

HostException LuaRuntime::make_exception(const Error& error) {
  HostException exception = &unkept_error;
  try_on_helper(0, [&](lua_State* helper) {
    push_error(helper, *this, error, 0);
    exception = keep(helper);
  });
  return exception;
}

void LuaRuntime::report(HostException exception, const std::string& source) {
  const Spare spare(*this);
  std::string_view shown = no_memory;
  if (lua_State* state = spare.state()) {
    lua_pushcfunction(state, [](lua_State* inner) {
      return luaL_tolstring(inner, 1, nullptr) != nullptr ? 1 : 0;
    });
    push_kept(state, exception);
    lua_pcall(state, 1, 1, 0);
    shown = string_at(state, -1);
  } else {
    push_kept(helper_, exception);
    lua_pop(helper_, 1);
  }
  // Not a Lua warning, which is off by default.
  const std::string line = text("isthmus: uncaught error in {}: {}\n", source, shown);
  (void)std::fputs(line.c_str(), stderr);
}

void LuaRuntime::forget(HandleState& handle, bool has_pins) {
  if (has_pins) {
    find(helper_, handle);
    lua_pushnil(helper_);
    lua_setiuservalue(helper_, -2, 1);
    lua_pop(helper_, 1);
  }
  if (std::exchange(handle.is_retained, false))
    drop_pin(reinterpret_cast<std::uintptr_t>(&handle), nullptr);
}

void LuaRuntime::push_pins(HandleState* handle, bool is_needed) const {
  if (handle == nullptr) return push(helper_, Table::global_pins);
  find(helper_, *handle);
  push_pin_table(helper_, lua_gettop(helper_), is_needed);
  lua_remove(helper_, -2);
}

/// With no memory to move it, the pin stays where it is.
void LuaRuntime::move_pin(std::uintptr_t key, HandleState* from, HandleState* to) {
  const bool is_copied = try_on_helper(0, [&](lua_State* helper) {
    push_pins(to, true);
    push_pins(from, true);
    lua_rawgeti(helper, -1, static_cast<lua_Integer>(key));
    lua_rawseti(helper, -3, static_cast<lua_Integer>(key));
  });
  if (is_copied) drop_pin(key, from);
}

void LuaRuntime::drop_pin(std::uintptr_t key, HandleState* from) {
  push_pins(from, false);
  drop_from_pin_table(helper_, key);
}

}  // namespace isthmus::lua
