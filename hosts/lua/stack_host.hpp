// The fast tiers' view of Lua: its stack, read and written in place.
//
// Lua's API costs two calls for each checked argument, which is most of a simple call. The layout
// below is private to Lua, though the same in every 5.4 release. `has_known_layout` compares it
// with the API when the module loads; if they differ, only the general tier is used.
#pragma once

#include "lua/host.hpp"

namespace isthmus::lua {

class StackHost : public Host {
 public:
  /// Where Lua keeps things, in bytes.
  struct Layout {
    static constexpr std::size_t state_top = 16;
    static constexpr std::size_t state_call = 32;  ///< Which starts with the function's slot.
    static constexpr std::size_t closure_upvalues = 32;
    static constexpr std::size_t short_string_size = 11;
    static constexpr std::size_t string_bytes = 24;
    static constexpr std::size_t user_value_count = 10;
    static constexpr std::size_t sized_object_size = 16;  ///< Of a long string, or of a userdata.
    static constexpr std::size_t user_values = 40;
  };

  enum class Tag : std::uint8_t {
    untrue = 1,
    light_userdata = 2,
    integer = 3,
    truth = 17,
    real = 19,
    short_string = 68,
    userdata = 71,
    long_string = 84,
  };

  struct Cell {
    std::uint64_t payload;
    Tag tag;
  };

  /// The running C function's own slot. Its arguments follow it.
  [[nodiscard]] static const Cell* function_of(lua_State* state) {
    return read<const Cell*>(read_pointer(bytes_of(state) + Layout::state_call));
  }
  [[nodiscard]] static Cell* top_of(lua_State* state) {
    return read<Cell*>(bytes_of(state) + Layout::state_top);
  }
  [[nodiscard]] static void* first_upvalue(const Cell& closure) {
    return read_pointer(object_in(closure) + Layout::closure_upvalues);
  }
  [[nodiscard]] static bool has_known_layout(lua_State* state);

  /// The peeks hold until Lua next runs or allocates, which may move the stack.
  StackHost(lua_State* state, LuaRuntime& runtime, const Cell* function)
      : Host(state, runtime, static_cast<int>(top_of(state) - function - 1)), cells_(function) {}

  [[nodiscard]] Arguments arguments() const { return {context(), static_cast<std::size_t>(top())}; }

  [[nodiscard]] bool is_null(Value value) const {
    return (static_cast<unsigned>(at(value).tag) & 0x0F) == LUA_TNIL;
  }
  bool peek_integer(Value value, std::int64_t& integer) const {
    integer = static_cast<std::int64_t>(at(value).payload);
    return at(value).tag == Tag::integer;
  }
  bool peek_real(Value value, double& real) const {
    std::int64_t integer = 0;
    const bool is_integer = peek_integer(value, integer);
    real = is_integer ? static_cast<double>(integer) : std::bit_cast<double>(at(value).payload);
    return is_integer || at(value).tag == Tag::real;
  }
  bool peek_boolean(Value value, bool& truth) const {
    truth = at(value).tag == Tag::truth;
    return truth || at(value).tag == Tag::untrue;
  }
  bool peek_pointer(Value value, void*& address) const {
    if (at(value).tag != Tag::light_userdata) return false;
    address = object_in(at(value));
    return true;
  }
  bool peek_text(Value value, std::string_view& text) const {
    const bool is_short = at(value).tag == Tag::short_string;
    if (!is_short && at(value).tag != Tag::long_string) return false;
    const std::byte* string = object_in(at(value));
    text = {reinterpret_cast<const char*>(string + Layout::string_bytes),
            is_short ? read<std::uint8_t>(string + Layout::short_string_size)
                     : read<std::size_t>(string + Layout::sized_object_size)};
    return true;
  }
  bool peek_buffer(Value value, const Type& /*element*/, BufferView& view) const {
    std::string_view bytes;
    return peek_text(value, bytes) && (view = view_of(bytes), true);
  }
  [[nodiscard]] Object* object_of(Value value) const { return object_behind(tag_of(value)); }
  [[nodiscard]] HandleState* handle_of(Value value) const { return handle_behind(tag_of(value)); }

  Made make_null() { return push(0, Tag{LUA_TNIL}); }
  Made make_boolean(bool truth) { return push(0, truth ? Tag::truth : Tag::untrue); }
  Made make_integer(std::int64_t integer) {
    return make_unsigned(static_cast<std::uint64_t>(integer));
  }
  Made make_unsigned(std::uint64_t integer) { return push(integer, Tag::integer); }
  Made make_real(double real) { return push(std::bit_cast<std::uint64_t>(real), Tag::real); }
  Made make_object(Library* library, const Type& type, std::size_t count, bool is_buffer) {
    Host(*this).make_object(library, type, count, is_buffer);
    return refreshed(pushed());
  }

  /// Protected, since no `protect` surrounds a fast tier. The error is left at the top.
  Read call(Value function, std::span<Made> arguments, std::span<Made> results) {
    if (lua_pcall(context(), static_cast<int>(arguments.size()), static_cast<int>(results.size()),
                  0) != LUA_OK)
      return Read::raised;
    if (!results.empty()) results[0] = refreshed(function);
    return Read::done;
  }

 private:
  static std::byte* bytes_of(lua_State* state) { return reinterpret_cast<std::byte*>(state); }
  static std::byte* object_in(const Cell& cell) { return read_pointer(&cell.payload); }

  [[nodiscard]] const Cell& at(Value value) const { return cells_[value.index]; }

  /// Null unless it could be one of our boxes, which all have user values.
  [[nodiscard]] const char** tag_of(Value value) const {
    if (at(value).tag != Tag::userdata) return nullptr;
    std::byte* userdata = object_in(at(value));
    const auto count = read<std::uint16_t>(userdata + Layout::user_value_count);
    if (count == 0 || read<std::size_t>(userdata + Layout::sized_object_size) < sizeof(char*))
      return nullptr;
    return reinterpret_cast<const char**>(userdata + Layout::user_values + (count * sizeof(Cell)));
  }

  Made push(std::uint64_t payload, Tag tag) {
    Cell* top = top_of(context());
    top->payload = payload;
    top->tag = tag;
    write(bytes_of(context()) + Layout::state_top, top + 1);
    return pushed();
  }

  Made refreshed(Made made) {
    cells_ = function_of(context());
    return made;
  }

  const Cell* cells_;
};

}  // namespace isthmus::lua
