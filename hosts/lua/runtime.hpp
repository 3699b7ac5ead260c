// One Lua state as the engine sees it.
#pragma once

#include <lua.hpp>

#include <array>
#include <memory>
#include <unordered_map>
#include <unordered_set>

#include "lua/cells.hpp"
#include "lua/state_lock.hpp"
#include "marshal/library.hpp"
#include "marshal/runtime.hpp"

namespace isthmus::lua {

/// The tables that a runtime keeps in the registry.
enum class Table : std::uint8_t {
  global_pins,
  by_address,  ///< Weak values: handles and functions, by `lua_topointer`.
  addresses,   ///< Weak keys: the same the other way, which outlasts finalization.
  classes,     ///< Weak values: metatables by declaration, and anchors by library.
  anchors,     ///< Weak keys.
  identities,  ///< Weak keys: what each function that C may keep for good is known by.
  codes,       ///< One string for each capture-free function's code.
  buffer_metatable,
  type_metatable,
  guard_metatable,
  error_classes,
  module,  ///< A second `require` gets the same one.
  count,
};

/// For a Lua function that an argument keeps alive, which then needs no table to be found by. The
/// mark is a bit that no address in user space has.
constexpr std::uintptr_t direct_mark = std::uintptr_t{1} << 63;
[[nodiscard]] inline void* direct_reference(const Cell& closure) {
  return reinterpret_cast<void*>(closure.payload | direct_mark);
}

// Pushing these allocates nothing: Lua keeps the first alive, and the runtime the second.
constexpr std::string_view no_memory = "not enough memory";
constexpr std::string_view no_stack = "stack overflow, or not enough memory";

class LuaRuntime final : public Runtime {
 public:
  /// The state's runtime, which is made on first use and ends when the state is closed.
  [[nodiscard]] static LuaRuntime& of(lua_State* state);

  void push(lua_State* state, Table table) const {
    lua_rawgeti(state, LUA_REGISTRYINDEX, tables_[static_cast<std::size_t>(table)]);
  }
  /// Lets `find` reach a value by its address, without keeping it alive.
  void* remember(lua_State* state, int index) const;
  /// Pushes the value, or nil. It also takes a `direct_reference`.
  void find(lua_State* state, const void* address) const;
  /// Pushes a handle that has not been released, and so has not been freed.
  void find(lua_State* state, const HandleState& handle) const {
    has_known_layout ? push_cell(state, Cell::of_box(box_of(handle))) : find(state, box_of(handle));
  }
  /// Takes the value at the top of the stack, such as an error, for the engine to carry. It never
  /// raises: if there is no memory, it keeps that error.
  [[nodiscard]] void* keep(lua_State* state) const;
  void drop_reference(int reference) const { luaL_unref(helper_, LUA_REGISTRYINDEX, reference); }
  /// Pushes a value that keeps `library` alive while it is.
  void push_anchor(lua_State* state, Library& library);

  void* unlock() override;
  void relock(void* token) override;
  Entry enter() override;
  void leave(const Entry& entry) override;
  [[nodiscard]] bool is_own_thread() const override { return lock.is_mine(); }

  Served serve_fast(const Callback& callback, void* host, const std::byte* record,
                    std::byte* result) override;
  HostException serve(const Callback& callback, Frame& frame, Call& call, void* returned) override;
  Invocation& secure(FastCall& call) override;
  HostException make_exception(const Error& error) override;
  void report(HostException exception, const std::string& source) override;

  void end_with_process() override;
  void forget(HandleState& handle, bool has_pins) override;
  void move_pin(std::uintptr_t key, HandleState* from, HandleState* to) override;
  void drop_pin(std::uintptr_t key, HandleState* from) override;

  StateLock lock;
  std::unordered_set<Callback*> guarded;  ///< The callbacks in structs' fields.
  bool has_known_layout = false;          ///< `Cells` may be used.
  bool is_closed = false;                 ///< Only late finalizers still run.

 private:
  class Spare;

  void set_up(lua_State* state);
  static int close(lua_State* state);
  /// For work that allocates while C or the engine is on the stack, which no `longjmp` may cross.
  /// It takes the top `count` values of the helper. False if there was no memory.
  bool try_on_helper(int count, FunctionRef<void(lua_State*)> work) const;
  void push_pins(HandleState* handle, bool is_needed) const;
  void drop_unanchored(lua_State* state);

  std::array<int, static_cast<std::size_t>(Table::count)> tables_{};
  lua_State* helper_ = nullptr;  ///< For table work where the running coroutine is not known.
  std::unordered_map<const void*, std::shared_ptr<Library>> anchored_;
  std::size_t next_sweep_ = 16;
};

/// Pushes what `LuaRuntime::keep` took, and drops the reference.
void push_kept(lua_State* state, void* kept);

/// Pushes the table of pins of the object or handle at `index`; nil if it has none and needs none.
void push_pin_table(lua_State* state, int index, bool is_needed);
/// Pops that table, or that nil.
void drop_from_pin_table(lua_State* state, std::uintptr_t key);

}  // namespace isthmus::lua
