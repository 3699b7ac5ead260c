// The application's ways in: initialising, calling an export, and asking for an error.
//
// Whatever may raise runs under `lua_pcall`, so that no error unwinds into the application.
#include <atomic>

#include "app/allocator.hpp"
#include "app/module.hpp"
#include "app/values.hpp"
#include "lua/built_in_modules.hpp"
#include "lua/confinement.hpp"

namespace isthmus::app {
namespace {

/// The last three are what `PREFIX_main` returns.
enum class Stage : std::int8_t { fresh = -1, ready = 0, starting = 1, failed = 2 };

/// With its function and what a failure pushes, within the room that Lua always leaves.
constexpr int most_unchecked_arguments = LUA_MINSTACK - 4;

constinit std::atomic<Stage> stage = Stage::fresh;
constinit lua_State* main_state = nullptr;  ///< It lasts for the process.
constinit Allocator allocator;
constinit const char* start_error = nullptr;
/// The place in the registry that keeps the last text that the application was given.
constinit int lent_text = LUA_NOREF;

int describe_error(lua_State* state) {
  luaL_tolstring(state, 1, nullptr);
  return 1;
}

/// Leaves the error at the top of the stack as a string.
const char* error_text(lua_State* state) {
  lua_pushcfunction(state, describe_error);
  lua_insert(state, -2);
  const bool is_text = lua_pcall(state, 1, 1, 0) == LUA_OK || lua_type(state, -1) == LUA_TSTRING;
  return is_text ? lua_tostring(state, -1) : "the script raised an error that cannot be shown";
}

/// Gives the exports.
int start(lua_State* state) {
  const auto& image = *static_cast<const IsthmusImage*>(lua_touserdata(state, 1));
  luaL_openlibs(state);
  preload_module(state, image);
  lua::preload_modules(state, image.modules);
  // With `os.exit`, since the process is the application's.
  if (image.sandbox) lua::take_ways_out(state, true);
  lua_pushboolean(state, 0);
  lent_text = luaL_ref(state, LUA_REGISTRYINDEX);
  if (luaL_loadbufferx(state, image.script.data, image.script.size, "=script", "b") != LUA_OK)
    return lua_error(state);
  lua_call(state, 0, 1);
  for (IsthmusFunction* each = image.exports; each->name != nullptr; ++each) {
    if (!lua_istable(state, 2) || lua_getfield(state, 2, each->name) != LUA_TFUNCTION) {
      return luaL_error(state, "the script must return a table with a function `%s`, for %s_%s",
                        each->name, image.prefix, each->name);
    }
    luaL_checkstack(state, LUA_MINSTACK, "too many exports");
    lua_pushvalue(state, -1);
    each->reference = luaL_ref(state, LUA_REGISTRYINDEX);
    each->place = lua_gettop(state) - 2;
  }
  return lua_gettop(state) - 2;
}

Stage run_script(const IsthmusImage& image) {
  main_state = luaL_newstate();
  start_error = "not enough memory";
  if (main_state == nullptr) return Stage::failed;
  lua_setallocf(main_state, Allocator::allocate, &allocator);
  lua_pushcfunction(main_state, start);
  lua_pushlightuserdata(main_state, const_cast<IsthmusImage*>(&image));
  if (lua_pcall(main_state, 1, LUA_MULTRET, 0) != LUA_OK) {
    start_error = error_text(main_state);
    return Stage::failed;
  }
  if (lua_checkstack(main_state, LUA_MINSTACK) == 0) return Stage::failed;
  start_error = nullptr;
  this_thread().state = main_state;
  return Stage::ready;
}

int push_text_argument(lua_State* state) {
  push_text(state, *static_cast<const IsthmusSlot*>(lua_touserdata(state, 1)),
            static_cast<const char*>(lua_touserdata(state, 2)));
  return 1;
}

int explain_result(lua_State* state) {
  raise_unreadable(state, 1, *static_cast<const IsthmusSlot*>(lua_touserdata(state, 2)));
}

/// Takes the error from the stack, or the result that `unread` has refused.
[[gnu::cold]] const char* take_error(lua_State* state, const IsthmusSlot* unread) {
  if (unread != nullptr) {
    lua_pushcfunction(state, explain_result);
    lua_insert(state, -2);
    lua_pushlightuserdata(state, const_cast<IsthmusSlot*>(unread));
    lua_pcall(state, 2, 0, 0);
  }
  const char* text = error_text(state);
  lua_type(state, -1) == LUA_TSTRING ? lua_rawseti(state, LUA_REGISTRYINDEX, lent_text)
                                     : lua_pop(state, 1);
  return text;
}

[[gnu::cold]] const char* why_not_here() {
  switch (stage) {
    case Stage::fresh: return "the library's `_main` function has not been called";
    case Stage::starting: return "the library's `_main` function has not returned";
    case Stage::failed: return start_error;
    default: return "only the thread that called the library's `_main` function may call it";
  }
}

void end_export(const char* error) {
  Thread& thread = this_thread();
  thread.error = error;
  --thread.running_exports;
}

/// For text that may raise an error. Below it lie the function and the earlier arguments.
[[gnu::noinline]] bool push_text_protected(lua_State* state, const char* text,
                                           const IsthmusFunction& function, int index) {
  allocator.refill();
  lua_pushcfunction(state, push_text_argument);
  lua_pushlightuserdata(state, const_cast<IsthmusSlot*>(&function.slots[index]));
  lua_pushlightuserdata(state, const_cast<char*>(text));
  if (lua_pcall(state, 2, 1, 0) == LUA_OK) return true;
  const char* error = take_error(state, nullptr);
  lua_pop(state, index);
  end_export(error);
  return false;
}

template <IsthmusKind kind>
IsthmusValue finish(lua_State* state, const IsthmusFunction* function) {
  const IsthmusSlot& slot = function->slots[0];
  IsthmusValue result{};
  const bool has_run = lua_pcall(state, function->count, 1, 0) == LUA_OK;
  if (!has_run || (kind != isthmus_image_unit && !read_value(state, -1, kind, slot, result)))
      [[unlikely]] {
    end_export(take_error(state, has_run ? &slot : nullptr));
    return {};
  }
  const bool lends = kind == isthmus_image_text && result.text != nullptr;
  lends ? lua_rawseti(state, LUA_REGISTRYINDEX, lent_text) : lua_pop(state, 1);
  end_export(nullptr);
  return result;
}

}  // namespace
}  // namespace isthmus::app

void isthmus::lua::push_reach_refusal(lua_State* state, const char* subject, const char* reached) {
  lua_pushfstring(state, "PolicyError: %s is refused by `--sandbox`, since it reaches %s", subject,
                  reached);
}

using namespace isthmus::app;

int32_t isthmus_image_main(const IsthmusImage* image) {
  Stage seen = Stage::fresh;
  if (stage.compare_exchange_strong(seen, Stage::starting)) stage = seen = run_script(*image);
  this_thread().error = seen == Stage::ready ? nullptr : why_not_here();
  return static_cast<int32_t>(seen);
}

const char* isthmus_image_last_error() { return this_thread().error; }

lua_State* isthmus_image_begin(const IsthmusFunction* function) {
  Thread& thread = this_thread();
  lua_State* const state = thread.state;
  if (state == nullptr || (function->count > most_unchecked_arguments &&
                           lua_checkstack(state, function->count + 4) == 0)) [[unlikely]] {
    thread.error = state == nullptr ? why_not_here() : "stack overflow";
    return nullptr;
  }
  if (thread.running_exports++ > 0) {
    lua_rawgeti(state, LUA_REGISTRYINDEX, function->reference);
  } else {
    lua_pushvalue(state, function->place);
  }
  return state;
}

void isthmus_image_push_pointer(lua_State* state, void* value) {
  push_value(state, {isthmus_image_pointer}, {.pointer = value});
}

bool isthmus_image_push_text(lua_State* state, const char* value, const IsthmusFunction* function,
                             int index) {
  if (value != nullptr) {
    const std::size_t length = std::strlen(value);
    if (allocator.can_push(length) && valid_length(value, length) == length) [[likely]]
      return lua_pushstring(state, value), true;
  } else if (function->slots[index].nullable) {
    return lua_pushnil(state), true;
  }
  return push_text_protected(state, value, *function, index);
}

IsthmusValue (*const isthmus_image_finish[])(lua_State*, const IsthmusFunction*){
    finish<isthmus_image_integer>, finish<isthmus_image_u64>, finish<isthmus_image_boolean>,
    finish<isthmus_image_f64>,     finish<isthmus_image_f32>, finish<isthmus_image_pointer>,
    finish<isthmus_image_text>,    finish<isthmus_image_unit>};
