// The metamethods of structs and buffers: their fields and their elements.
#include "lua/metamethods.hpp"
#include "lua/stack_host.hpp"
#include "marshal/usual.hpp"

namespace isthmus::lua {
namespace {

Object& own_object(lua_State* state) {
  Object* object = Host(state, own_runtime(state), 0).object_of(receiver);
  return object != nullptr ? *object : check_box<ObjectBox>(state, 1, "struct or buffer").object;
}

int show_object(lua_State* state) {
  const Object& object = own_object(state);
  return give_text(state, [&] { return show(object, {"nil", "true", "false"}); });
}

int are_objects_equal(lua_State* state) {
  const auto* one = box_at<ObjectBox>(state, 1);
  const auto* other = box_at<ObjectBox>(state, 2);
  lua_pushboolean(state, static_cast<int>(one != nullptr && other != nullptr &&
                                          are_equal(one->object, other->object)));
  return 1;
}

int refuse_field(lua_State* state, const Struct& structure) {
  const std::string_view name = luaL_tolstring(state, 2, nullptr);
  return marshal(state, own_runtime(state), [&](Marshaller& /*marshaller*/, Host& host) {
    host.raise(Place::of(structure.name).unknown_field(ErrorKind::attribute, structure, name));
    return Host::failed();
  });
}

/// Its second upvalue has each member by name and, for a handle, each method.
int get_field(lua_State* state) {
  const Object& object = own_object(state);
  lua_pushvalue(state, 2);
  const int found = lua_gettable(state, lua_upvalueindex(2));
  if (found != LUA_TLIGHTUSERDATA)
    return found == LUA_TNIL ? refuse_field(state, *object.type->structure) : 1;
  const Member& member = *static_cast<const Member*>(lua_touserdata(state, -1));
  if (Host host(state, own_runtime(state), 3); get_usual_member(host, object, member)) return 1;
  return marshal(state, own_runtime(state), [&](Marshaller& marshaller, Host& host) {
    return give_one(host, marshaller.get_member(receiver, member));
  });
}

int set_field(lua_State* state) {
  const Object& object = own_object(state);
  lua_pushvalue(state, 2);
  if (lua_rawget(state, lua_upvalueindex(2)) != LUA_TLIGHTUSERDATA)
    return refuse_field(state, *object.type->structure);
  const Member& member = *static_cast<const Member*>(lua_touserdata(state, -1));
  if (Host host(state, own_runtime(state), 4); set_usual_member(host, object, member, {3}))
    return 0;
  return marshal(state, own_runtime(state), [&](Marshaller& marshaller, Host& /*host*/) {
    return marshaller.set_member(receiver, member, {3}) ? 0 : Host::failed();
  });
}

/// Runs `access(host, object, member)` for a usual field, and `general` for anything else.
template <int results, typename Access>
[[gnu::always_inline]] inline int access_in_place(lua_State* state, lua_CFunction general,
                                                  const Access& access) {
  const Cell* function = function_cell(state);
  const Cell* top = top_cell(state);
  const Object* object = top == function + 4 - results ? Cells::object_of(function[1]) : nullptr;
  if (object == nullptr) return general(state);
  push_cell(state, function[2]);
  lua_rawget(state, lua_upvalueindex(2));
  if (top->tag == Tag::light_userdata) {
    StackHost host(state, *reinterpret_cast<LuaRuntime*>(upvalues_of(*function)->object()),
                   function);
    if (access(host, *object, *reinterpret_cast<const Member*>(top->object()))) return results;
  } else if (results == 1 && !top->is_nil()) {
    return results;  // A method.
  }
  set_top_cell(state, top);
  return general(state);
}

int get_field_in_place(lua_State* state) {
  return access_in_place<1>(state, get_field, [](auto& host, auto& object, auto& member) {
    return static_cast<bool>(get_usual_member(host, object, member));
  });
}

int set_field_in_place(lua_State* state) {
  return access_in_place<0>(state, set_field, [](auto& host, auto& object, auto& member) {
    return set_usual_member(host, object, member, {3});
  });
}

int next_field(lua_State* state) {
  const Object& object = own_object(state);
  luaL_argexpected(state, !object.is_buffer, 1, "struct");
  const Struct& structure = *object.type->structure;
  const Member* last = structure.member(string_at(state, 2));
  const auto next =
      static_cast<std::size_t>(last == nullptr ? 0 : last - structure.members.data() + 1);
  if (next == structure.members.size()) return 0;
  push_string(state, structure.members[next].field->name);
  lua_pushvalue(state, -1);
  lua_gettable(state, 1);
  return 2;
}

int iterate_fields(lua_State* state) {
  lua_pushvalue(state, lua_upvalueindex(1));
  lua_pushcclosure(state, next_field, 1);
  lua_pushvalue(state, 1);
  return 2;
}

/// From 0, as the marshaller counts.
std::ptrdiff_t element_index(lua_State* state) {
  luaL_argexpected(state, lua_type(state, 2) == LUA_TNUMBER, 2, "integer");
  return static_cast<std::ptrdiff_t>(static_cast<lua_Unsigned>(luaL_checkinteger(state, 2)) - 1);
}

/// Its second upvalue has the methods.
int get_element(lua_State* state) {
  const Object& object = own_object(state);
  if (lua_type(state, 2) != LUA_TNUMBER) return lua_rawget(state, lua_upvalueindex(2)), 1;
  const std::ptrdiff_t index = element_index(state);
  if (Host host(state, own_runtime(state), 2); get_usual_element(host, object, index)) return 1;
  // As past a table's end, which is how `ipairs` stops.
  if (static_cast<std::size_t>(index) >= object.count && object.is_usable()) return 0;
  return marshal(state, own_runtime(state), [&](Marshaller& marshaller, Host& host) {
    return give_one(host, marshaller.get_element(receiver, index));
  });
}

int set_element(lua_State* state) {
  const Object& object = own_object(state);
  const std::ptrdiff_t index = element_index(state);
  if (Host host(state, own_runtime(state), 3); set_usual_element(host, object, index, {3}))
    return 0;
  return marshal(state, own_runtime(state), [&](Marshaller& marshaller, Host& /*host*/) {
    return marshaller.set_element(receiver, index, {3}) ? 0 : Host::failed();
  });
}

int count_elements(lua_State* state) {
  lua_pushinteger(state, static_cast<lua_Integer>(own_object(state).count));
  return 1;
}

int iterate_elements(lua_State* state) {
  lua_pushcfunction(state, [](lua_State* inner) {
    const lua_Integer next = luaL_checkinteger(inner, 2) + 1;
    if (next > luaL_len(inner, 1)) return 0;
    lua_pushinteger(inner, next);
    lua_geti(inner, 1, next);
    return 2;
  });
  lua_pushvalue(state, 1);
  lua_pushinteger(state, 0);
  return 3;
}

/// `buffer:bytes([first [, last]])`: the memory of those elements, as a string.
int copy_bytes(lua_State* state) {
  const Object& object = own_object(state);
  const auto count = static_cast<lua_Integer>(object.count);
  const lua_Integer first = luaL_optinteger(state, 2, 1);
  const lua_Integer last = luaL_optinteger(state, 3, count);
  luaL_argcheck(state, object.is_usable() && object.type->is_plain(), 1,
                "it holds pointers, or is no longer valid");
  luaL_argcheck(state, first >= 1 && first <= count + 1, 2, "outside the buffer");
  luaL_argcheck(state, last >= first - 1 && last <= count, 3, "outside the buffer");
  const std::size_t size = object.type->size();
  lua_pushlstring(
      state,
      reinterpret_cast<const char*>(object.data) + (static_cast<std::size_t>(first - 1) * size),
      static_cast<std::size_t>(last - first + 1) * size);
  return 1;
}

/// Takes the table at the top of the stack as a second upvalue, for the metatable below it.
void set_accessors(lua_State* state, LuaRuntime& runtime, lua_CFunction get, lua_CFunction set) {
  push_address(state, &runtime);
  lua_insert(state, -2);
  const std::array<luaL_Reg, 3> accessors{{{"__index", get}, {"__newindex", set}, {}}};
  luaL_setfuncs(state, accessors.data(), 2);
}

}  // namespace

void set_field_accessors(lua_State* state, LuaRuntime& runtime) {
  runtime.has_known_layout ? set_accessors(state, runtime, get_field_in_place, set_field_in_place)
                           : set_accessors(state, runtime, get_field, set_field);
}

void push_members(lua_State* state, const Struct* structure) {
  lua_newtable(state);
  for (const Member& member :
       structure != nullptr ? structure->members : std::span<const Member>()) {
    push_address(state, &member);
    lua_setfield(state, -2, member.field->name.c_str());
  }
}

void fill_metatable(lua_State* state, LuaRuntime& runtime, Library& /*home*/,
                    const Struct& structure) {
  set_functions(
      state, runtime,
      {{"__tostring", show_object}, {"__eq", are_objects_equal}, {"__pairs", iterate_fields}});
  push_members(state, &structure);
  set_field_accessors(state, runtime);
}

void fill_buffer_metatable(lua_State* state, LuaRuntime& runtime) {
  set_functions(state, runtime,
                {{"__tostring", show_object},
                 {"__eq", are_objects_equal},
                 {"__len", count_elements},
                 {"__pairs", iterate_elements}});
  lua_newtable(state);
  set_functions(state, runtime, {{"bytes", copy_bytes}});
  set_accessors(state, runtime, get_element, set_element);
}

}  // namespace isthmus::lua
