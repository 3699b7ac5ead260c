#include "lua/host.hpp"

#include <climits>
#include <cmath>

#include "lua/functions.hpp"
#include "lua/module.hpp"
#include "lua/objects.hpp"

namespace isthmus::lua {
namespace {

/// Its only upvalue, if any, is the table of globals.
bool captures_nothing(lua_State* state, int function) {
  const int top = lua_gettop(state);
  lua_pushglobaltable(state);
  const bool is_free =
      lua_getupvalue(state, function, 2) == nullptr &&
      (lua_getupvalue(state, function, 1) == nullptr || lua_rawequal(state, -1, -2) != 0);
  lua_settop(state, top);
  return is_free;
}

bool is_in_globals(lua_State* state, int function) {
  const int top = lua_gettop(state);
  lua_pushglobaltable(state);
  bool is_found = false;
  for (lua_pushnil(state); !is_found && lua_next(state, top + 1) != 0; lua_pop(state, 1)) {
    is_found = lua_rawequal(state, -1, function) != 0;
  }
  lua_settop(state, top);
  return is_found;
}

/// Lua shows no prototypes, so closures of one piece of code are known by their bytecode.
void push_code(lua_State* state, const LuaRuntime& runtime, int function) {
  thread_local std::string code;
  code.clear();
  lua_pushvalue(state, function);
  const auto append = [](lua_State* /*state*/, const void* bytes, std::size_t size,
                         void* /*data*/) {
    code.append(static_cast<const char*>(bytes), size);
    return 0;
  };
  lua_dump(state, append, nullptr, 0);
  lua_pop(state, 1);
  runtime.push(state, Table::codes);
  push_string(state, code);
  lua_pushvalue(state, -1);
  if (lua_rawget(state, -3) == LUA_TNIL) {
    lua_copy(state, -2, -1);
    lua_pushvalue(state, -1);
    lua_pushvalue(state, -1);
    lua_rawset(state, -5);
  }
  lua_replace(state, -3);
  lua_pop(state, 1);
}

}  // namespace

Read Host::read_integer(Value value, Integer& integer) const {
  if (const auto* wide = box_at<WideBox>(state_, value.index)) {
    integer = read<Integer>(wide->integer.data());
    return Read::done;
  }
  if (std::int64_t word = 0; peek_integer(value, word)) {
    integer = Integer::of(word);
    return Read::done;
  }
  // As in Lua's own libraries, a float with no fraction is an integer.
  double real = 0;
  if (!peek_real(value, real) || !std::isfinite(real) || std::trunc(real) != real)
    return Read::mismatch;
  if (real < -0x1p127 || real >= 0x1p128) return Read::invalid;
  integer = real < 0 ? Integer::of(static_cast<Int128>(real)) : Integer{static_cast<Uint128>(real)};
  return Read::done;
}

Read Host::read_real(Value value, long double& real) const {
  double number = 0;
  Integer integer;
  const bool is_number = peek_real(value, number);
  if (!is_number && read_integer(value, integer) != Read::done) return Read::mismatch;
  real = is_number ? number : integer.to_real();
  return Read::done;
}

/// What a metatable supplies would be missed, since no script may run here.
bool Host::is_record(Value value) const {
  if (!lua_istable(state_, value.index)) return false;
  return std::ranges::none_of(std::array{"__index", "__len", "__pairs"}, [&](const char* event) {
    const bool is_there = luaL_getmetafield(state_, value.index, event) != LUA_TNIL;
    if (is_there) lua_pop(state_, 1);
    return is_there;
  });
}

/// Its keys are exactly 1 to its length; or within an `n`, as `table.pack` gives for a list with
/// nils.
std::optional<std::size_t> Host::list_size(Value value) const {
  if (std::span<const Cell> items;
      Cells::peek_list(as_inside(value), items) && std::ranges::none_of(items, &Cell::is_nil))
    return items.size();
  if (!is_record(value)) return std::nullopt;
  lua_Integer count = 0;
  lua_Integer last = 0;
  lua_Integer stated = -1;
  for (lua_pushnil(state_); lua_next(state_, value.index) != 0; lua_pop(state_, 1)) {
    const lua_Integer position = lua_isinteger(state_, -2) != 0 ? lua_tointeger(state_, -2) : 0;
    if (position > 0) {
      ++count;
      last = std::max(last, position);
    } else if (string_at(state_, -2) == "n" && lua_isinteger(state_, -1) != 0) {
      stated = lua_tointeger(state_, -1);
    } else {
      return lua_pop(state_, 2), std::nullopt;
    }
  }
  if (stated < 0 ? count != last : stated < last) return std::nullopt;
  return std::max(stated, last);
}

bool Host::for_each_entry(Value record, FunctionRef<bool(std::string_view, Value)> visit) {
  const Scope outer(*this);
  const Value key = make_null();
  while (lua_next(state_, record.index) != 0) {
    const Value value = pushed();
    reserve(0);
    std::string_view name = string_at(state_, key.index);
    if (name.data() == nullptr) name = "[a key that is not a name]";
    const bool goes_on = visit(name, value);
    lua_settop(state_, top_ = key.index);
    if (!goes_on) return false;
  }
  --top_;
  return true;
}

bool Host::has_only_names(Value record) const {
  for (lua_pushnil(state_); lua_next(state_, record.index) != 0; lua_pop(state_, 1)) {
    if (lua_type(state_, -2) != LUA_TSTRING) return lua_pop(state_, 2), false;
  }
  return true;
}

bool Host::identify(Value function, Identity& identity) {
  runtime_.push(state_, Table::identities);
  lua_pushvalue(state_, function.index);
  if (lua_rawget(state_, -2) == LUA_TNIL) {
    lua_pop(state_, 1);
    const bool is_free = captures_nothing(state_, function.index);
    if (is_free && lua_iscfunction(state_, function.index) == 0) {
      push_code(state_, runtime_, function.index);
    } else if (is_free || is_declared_function(state_, function.index) ||
               is_in_globals(state_, function.index)) {
      lua_pushboolean(state_, 1);
    } else {
      lua_pop(state_, 1);
      return false;
    }
    lua_pushvalue(state_, function.index);
    lua_pushvalue(state_, -2);
    lua_rawset(state_, -4);
  }
  identity = {lua_topointer(state_, lua_isboolean(state_, -1) ? function.index : -1)};
  lua_pop(state_, 2);
  return true;
}

void* Host::reference(Value function, Lifetime lifetime) {
  refuse_when_closed();
  if (const Cell cell = as_inside(function);
      lifetime == Lifetime::scoped && cell.tag == Tag::closure)
    return direct_reference(cell);
  return runtime_.remember(state_, function.index);
}

std::string Host::describe(Value value) const {
  constexpr std::size_t most_shown = 40;
  if (std::int64_t word = 0; peek_integer(value, word)) return "the number " + std::to_string(word);
  if (double real = 0; peek_real(value, real)) return text("the number {}", real);
  if (Integer wide; read_integer(value, wide) == Read::done)
    return "the number " + wide.to_string();
  if (std::string_view bytes; peek_text(value, bytes) && bytes.size() <= most_shown) {
    return "the string " + string_literal(bytes);
  }
  if (is_null(value)) return "nil";
  if (lua_istable(state_, value.index) && !list_size(value)) {
    return is_record(value) ? "a table that is not a sequence"
                            : "a table whose metatable adds to it";
  }
  return lua_islightuserdata(state_, value.index)
             ? "a `Ptr`"
             : text("a {}", luaL_typename(state_, value.index));
}

Host::Made Host::make_wide(const Integer& integer) {
  push_wide(state_, integer);
  return pushed();
}

Host::Made Host::make_list(std::size_t count) {
  reserve(1);
  lua_createtable(state_, static_cast<int>(std::min<std::size_t>(count, INT_MAX)), 0);
  return pushed();
}

Host::Made Host::make_object(Library* library, const Type& type, std::size_t count,
                             bool is_buffer) {
  push_object(state_, runtime_, library, type, count, is_buffer);
  return pushed();
}

Host::Made Host::make_view(Library* library, const Type& type, bool is_buffer,
                           const Value* viewed) {
  Object& view = push_object(state_, runtime_, library, type, 0, is_buffer);
  if (viewed != nullptr) {
    view.root = object_of(*viewed)->root;
    // A view of a view holds the root itself, so that chains stay short.
    if (lua_getiuservalue(state_, viewed->index, 1) != LUA_TUSERDATA)
      lua_copy(state_, viewed->index, -1);
    lua_setiuservalue(state_, -2, 1);
  }
  return pushed();
}

Host::Made Host::make_handle(Library& library, const Handle& type) {
  refuse_when_closed();
  push_handle(state_, runtime_, library, type);
  const Made made = pushed();
  if (!runtime_.has_known_layout) runtime_.remember(state_, made.index);
  return made;
}

Host::Made Host::object_for(HandleState& handle) { return runtime_.find(state_, handle), pushed(); }

Host::Made Host::make_callable(const Plan& plan, void* address) {
  push_callable(state_, runtime_, plan, address);
  return pushed();
}

Host::Made Host::make_guard(Value function, Callback& callback) {
  runtime_.guarded.insert(&callback);
  push_box<GuardBox>(state_, 1).callback = &callback;
  lua_pushvalue(state_, function.index);
  lua_setiuservalue(state_, -2, 1);
  runtime_.push(state_, Table::guard_metatable);
  lua_setmetatable(state_, -2);
  return pushed();
}

void* Host::guarded_address(Value value) const {
  const auto* guard = box_at<GuardBox>(state_, value.index);
  return guard != nullptr && guard->callback != nullptr && !runtime_.is_closed
             ? guard->callback->trampoline.address()
             : nullptr;
}

Held Host::hold(Scratch& scratch, Value value) {
  int& reference = scratch.make<int>(LUA_NOREF);
  scratch.defer([&runtime = runtime_, &reference] { runtime.drop_reference(reference); });
  lua_pushvalue(state_, value.index);
  reference = luaL_ref(state_, LUA_REGISTRYINDEX);
  return &reference;
}

Host::Made Host::recall(Held held) {
  lua_rawgeti(state_, LUA_REGISTRYINDEX, *static_cast<int*>(held));
  return pushed();
}

void Host::pin(Value owner, std::uintptr_t key, Value value) {
  push_pin_table(state_, owner.index, true);
  lua_pushvalue(state_, value.index);
  lua_rawseti(state_, -2, static_cast<lua_Integer>(key));
  lua_pop(state_, 1);
}

void Host::pin_globally(std::uintptr_t key, Value value) {
  runtime_.push(state_, Table::global_pins);
  lua_pushvalue(state_, value.index);
  lua_rawseti(state_, -2, static_cast<lua_Integer>(key));
  lua_pop(state_, 1);
}

void Host::unpin(Value owner, std::uintptr_t key) {
  push_pin_table(state_, owner.index, false);
  drop_from_pin_table(state_, key);
}

Host::Made Host::pinned(Value owner, std::uintptr_t key) {
  push_pin_table(state_, owner.index, false);
  if (lua_istable(state_, -1) &&
      lua_rawgeti(state_, -1, static_cast<lua_Integer>(key)) != LUA_TNIL) {
    lua_replace(state_, -2);
    return pushed();
  }
  lua_settop(state_, top_);
  return {};
}

void Host::push_row(std::span<Made> row) {
  reserve(row.size());
  for (const Made made : row) lua_pushvalue(state_, made.index);
  top_ += static_cast<int>(row.size());
}

/// Its error passes straight to `protect`: nothing in between has anything to clean up.
Read Host::call(Value function, std::span<Made> arguments, std::span<Made> results) {
  const int top = top_;
  push_row({&function, 1});
  push_row(arguments);
  lua_call(state_, static_cast<int>(arguments.size()), static_cast<int>(results.size()));
  top_ = top;
  for (Made& result : results) result = pushed();
  return Read::done;
}

}  // namespace isthmus::lua
