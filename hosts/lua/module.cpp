// The module's entry point, and the functions of `isthmus` and `isthmus.unsafe`.
#include "lua/module.hpp"

#include <filesystem>

#include "link/policy_reading.hpp"
#include "load_options.hpp"
#include "lua/bulk.hpp"
#include "lua/host.hpp"
#include "lua/library.hpp"
#include "lua/objects.hpp"
#include "lua/packs.hpp"
#include "lua/sandbox.hpp"
#include "lua/stack_host.hpp"
#include "marshal/exit.hpp"
#include "readers/read.hpp"

namespace isthmus::lua {
namespace {

/// Runs `work` with exactly `count` arguments, the missing ones nil.
int with_arguments(lua_State* state, int count, Work work) {
  lua_settop(state, count);
  return marshal(state, own_runtime(state), work);
}

int fail_with(Host& host, const Error& error) { return host.raise(error), Host::failed(); }

// What these two link is kept on the scratch, since building a table may jump out of them.

int link_library(LuaRuntime& runtime, const SharedManifest& manifest, Scratch& scratch,
                 Host& host) {
  auto& library = scratch.make<Result<std::shared_ptr<Library>>>(Library::open(runtime, manifest));
  if (!library) return fail_with(host, library.error());
  watch_exit(**library);
  return push_library(host.context(), **library), 1;
}

int link_pack(LuaRuntime& runtime, const SharedManifest& manifest, Scratch& scratch, Host& host) {
  auto& pack = scratch.make<Result<LinkedPack>>(LinkedPack::open(runtime, manifest, ".lua"));
  if (!pack) return fail_with(host, pack.error());
  return push_installer(host.context(), runtime, *pack), 2;
}

/// Lua cannot follow a symbolic link, so a script cannot find by itself what lies beside it.
std::string path_beside(std::string_view path, std::string_view script) {
  if (script.empty()) return std::string(path);
  std::error_code ignored;
  return std::filesystem::weakly_canonical(std::filesystem::absolute(script, ignored), ignored)
             .parent_path() /
         path;
}

/// With the `path` of a `load`, its options are the second argument.
int open_and_push(lua_State* state, const std::string_view* path,
                  FunctionRef<Result<SharedManifest>(const header::Options&)> read) {
  LuaRuntime& runtime = own_runtime(state);
  const int count = marshal(state, runtime, [&](Marshaller& marshaller, Host& host) {
    Scratch& scratch = marshaller.scratch();
    const auto* options = path != nullptr ? LoadOptions(host, scratch).read(*path, {2})
                                          : &scratch.make<header::Options>();
    if (options == nullptr) return Host::failed();
    const auto& manifest = scratch.make<Result<SharedManifest>>(read(*options));
    if (!manifest) return fail_with(host, manifest.error());
    return ((*manifest)->pack ? link_pack : link_library)(runtime, *manifest, scratch, host);
  });
  if (count == 2) lua_call(state, 1, 1);
  return 1;
}

template <bool is_text>
int open_library(lua_State* state) {
  luaL_checktype(state, 1, LUA_TSTRING);
  const std::string_view given = string_at(state, 1);
  lua_settop(state, 2);
  const std::string_view script = string_at(state, 2);
  const bool has_options = !is_text && script.data() == nullptr;
  const SharedPolicy& policy = own_runtime(state).policy;
  return open_and_push(state, has_options ? &given : nullptr, [&](const header::Options& options) {
    return is_text ? read_declarations_under(policy, given)
                   : read_manifest_under(policy, path_beside(given, script), options);
  });
}

/// Runs `work(marshaller, library, type)` for the type that the argument at `index` names.
template <typename TypedWork>
int with_type(lua_State* state, int count, int index, const char* function, const TypedWork& work) {
  return with_arguments(state, count, [&](Marshaller& marshaller, Host& host) {
    const auto* box = box_at<TypeBox>(state, index);
    const Type* type = box != nullptr ? box->type : built_in_type(string_at(state, index));
    if (type != nullptr)
      return work(marshaller, host, box != nullptr ? box->library : nullptr, *type);
    host.raise(unknown_type(function, string_at(state, index), host.describe({index})));
    return Host::failed();
  });
}

int make_buffer(lua_State* state) {
  return with_type(state, 2, 1, "buffer",
                   [](Marshaller& marshaller, Host& host, Library* library, const Type& type) {
                     return give_one(host, marshaller.make_buffer(library, type, {2}));
                   });
}

int size_in_c(lua_State* state) {
  if (const auto* box = box_at<ObjectBox>(state, 1)) {
    lua_pushinteger(state, static_cast<lua_Integer>(box->object.size()));
    return 1;
  }
  return with_type(
      state, 1, 1, "sizeof",
      [](Marshaller& /*marshaller*/, Host& host, Library* /*library*/, const Type& type) {
        return give_one(host, host.make_unsigned(type.size()));
      });
}

int pin_function(lua_State* state) {
  luaL_checktype(state, 1, LUA_TFUNCTION);
  own_runtime(state).push(state, Table::identities);
  lua_pushvalue(state, 1);
  lua_pushboolean(state, 1);
  lua_rawset(state, -3);
  lua_settop(state, 1);
  return 1;
}

int make_integer(lua_State* state) {
  const auto integer = lua_isinteger(state, 1) != 0 ? Integer::of(lua_tointeger(state, 1))
                                                    : parse_integer(string_at(state, 1));
  if (!integer)
    return luaL_argerror(state, 1, "expected the digits of an integer of up to 128 bits");
  integer->is_in(range_of(Scalar::i64))
      ? lua_pushinteger(state, static_cast<lua_Integer>(integer->bits))
      : push_wide(state, *integer);
  return 1;
}

int unsafe_address(lua_State* state) {
  return with_arguments(state, 1, [](Marshaller& marshaller, Host& host) {
    return give_one(host, marshaller.unsafe_address({1}));
  });
}

int unsafe_pointer(lua_State* state) {
  return with_arguments(state, 2, [](Marshaller& marshaller, Host& host) {
    return give_one(host, marshaller.unsafe_pointer({1}, {2}));
  });
}

int unsafe_read(lua_State* state) {
  return with_type(state, 3, 2, "unsafe.read",
                   [](Marshaller& marshaller, Host& host, Library* library, const Type& type) {
                     return give_one(host, marshaller.unsafe_read({1}, library, type, {3}));
                   });
}

int unsafe_write(lua_State* state) {
  return with_type(state, 4, 2, "unsafe.write",
                   [](Marshaller& marshaller, Host& /*host*/, Library* library, const Type& type) {
                     return marshaller.unsafe_write({1}, library, type, {3}, {4}) ? 0
                                                                                  : Host::failed();
                   });
}

int unsafe_view(lua_State* state) {
  return with_type(state, 3, 2, "unsafe.view",
                   [](Marshaller& marshaller, Host& host, Library* library, const Type& type) {
                     return give_one(host, marshaller.unsafe_view({1}, library, type, {3}));
                   });
}

template <bool is_text>
int unsafe_bytes(lua_State* state) {
  return with_arguments(state, 2, [](Marshaller& marshaller, Host& host) {
    return give_one(host, marshaller.unsafe_bytes({1}, {2}, is_text));
  });
}

int open_module(lua_State* state) {
  // Only what every Lua has may be called until this is known.
  if (lua_newuserdatauv == nullptr)
    return luaL_error(state, "isthmus needs Lua 5.4, and this is LuaJIT or an older Lua");
  luaL_checkversion(state);
  if (push_confined_module(state)) return 1;
  LuaRuntime& runtime = LuaRuntime::of(state);
  runtime.push(state, Table::module);
  if (lua_getfield(state, -1, "load") != LUA_TNIL) return lua_pop(state, 1), 1;
  lua_pop(state, 1);
  runtime.has_known_layout = StackHost::has_known_layout(state);
  set_up_object_metatables(state, runtime);
  set_up_type_metatable(state, runtime);
  add_error_classes(state, runtime);
  set_functions(state, runtime,
                {{"load", open_library<false>},
                 {"declare", open_library<true>},
                 {"buffer", make_buffer},
                 {"map", map_function},
                 {"sizeof", size_in_c},
                 {"pin", pin_function},
                 {"integer", make_integer}});
  lua_pushliteral(state, ISTHMUS_VERSION);
  lua_setfield(state, -2, "version");
  lua_newtable(state);
  set_functions(state, runtime,
                {{"address", unsafe_address},
                 {"pointer", unsafe_pointer},
                 {"read", unsafe_read},
                 {"write", unsafe_write},
                 {"view", unsafe_view},
                 {"bytes", unsafe_bytes<false>},
                 {"string", unsafe_bytes<true>}});
  lua_setfield(state, -2, "unsafe");
  return 1;
}

}  // namespace

int open_dependency(lua_State* state) {
  const std::string_view file = string_at(state, lua_upvalueindex(2));
  return open_and_push(state, nullptr,
                       [&](const auto& /*options*/) { return read_manifest(std::string(file)); });
}

Library& push_linked(lua_State* state, const SharedManifest& manifest) {
  LuaRuntime& runtime = LuaRuntime::of(state);
  marshal(state, runtime, [&](Marshaller& marshaller, Host& host) {
    return link_library(runtime, manifest, marshaller.scratch(), host);
  });
  return *runtime.libraries.at(manifest.get()).lock();
}

void make_mutable(lua_State* state, Library& library, const Type& type) {
  const Type& element = *type.element;
  const bool is_struct = type.kind == TypeKind::reference && element.structure != nullptr;
  if (type.kind == TypeKind::reference && !is_struct) {
    lua_createtable(state, 1, 0);
    lua_insert(state, -2);
    lua_rawseti(state, -2, 1);
  }
  const Host::Value value{lua_gettop(state)};
  marshal(state, LuaRuntime::of(state), [&](Marshaller& marshaller, Host& host) {
    return give_one(host, is_struct ? marshaller.convert(&library, element, value)
                                    : marshaller.make_buffer(&library, element, value));
  });
  lua_replace(state, value.index);
}

}  // namespace isthmus::lua

int luaopen_isthmus(lua_State* state) { return isthmus::lua::open_module(state); }
