// `isthmus call`: words become values by the parameters' types, and the results become lines.
#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdlib>

#include "cli/commands.hpp"
#include "cli/interpreter.hpp"
#include "lua/boxes.hpp"
#include "lua/module.hpp"
#include "marshal/library.hpp"
#include "marshal/variadic.hpp"
#include "model/limits.hpp"
#include "model/symbols.hpp"
#include "packs/declarations.hpp"
#include "readers/read.hpp"
#include "support/json_tape.hpp"
#include "support/unicode.hpp"

namespace isthmus::cli {
namespace {

void push_json(lua_State* state, const JsonNode& value, std::uint32_t depth) {
  using enum JsonNode::Kind;
  if (depth > limits::nesting) luaL_error(state, "ValueError: an argument nests too deep");
  luaL_checkstack(state, 4, nullptr);
  if (!value.is_scalar()) {
    lua_newtable(state);
    lua_Integer position = 0;
    for (const JsonNode& item : value) {
      value.is(array) ? lua_pushinteger(state, ++position) : lua::push_string(state, item.key());
      push_json(state, item, depth + 1);
      lua_rawset(state, -3);
    }
  } else if (value.is(number)) {
    const auto integer = lua::parse_integer(value.text());
    // What follows a number in JSON ends it for `strtod` too.
    integer ? lua::push_wide(state, *integer)
            : lua_pushnumber(state, std::strtod(value.text().begin(), nullptr));
  } else if (value.is(string)) {
    lua::push_string(state, value.text());
  } else if (value.is(boolean)) {
    lua_pushboolean(state, static_cast<int>(value.text() == "true"));
  } else {
    depth > 0 ? lua_pushlightuserdata(state, nullptr) : lua_pushnil(state);
  }
}

/// One argument: the word, and its meaning if it is JSON.
struct Word {
  explicit Word(const std::string& given) : text(given) {
    Diagnostics unshown("", text);
    constexpr std::size_t deepest = 4096;  // Past the limit, so that `push_json` can name that.
    if (!find_invalid_utf8(text)) json = JsonTape::parse(text, deepest, unshown);
  }

  [[nodiscard]] bool is_null() const { return json && json->root().is(JsonNode::Kind::null); }

  const std::string& text;
  std::optional<JsonTape> json;
};

bool takes_text(const Type& type) {
  return type.access != Access::mut &&
         (type.kind == TypeKind::string || type.encoding == Encoding::header_string ||
          (type.kind == TypeKind::raw_pointer && type.element->is_byte()) ||
          (type.kind == TypeKind::buffer && type.element->comes_as_bytes()));
}

/// A word that means nothing for the type goes as text, which the call refuses in the usual words.
void push_word(lua_State* state, int library, const Word& word, const Type* type) {
  if (type == nullptr || (takes_text(*type) && !(type->nullable && word.is_null()))) {
    return lua::push_string(state, word.text);
  }
  if (type->kind == TypeKind::reference) type = type->element;
  char* end = nullptr;

  const double real = std::strtod(word.text.c_str(), &end);
  const bool is_number = !word.text.empty() && *end == '\0';
  if (const auto integer = lua::parse_integer(word.text);
      integer && !(is_real(type->scalar) && is_number)) {
    lua::push_wide(state, *integer);
  } else if (is_number && (is_real(type->scalar) || std::abs(real) >= 0x1p128)) {
    lua_pushnumber(state, real);
  } else if (word.json && !is_number) {
    push_json(state, word.json->root(), 0);
  } else if (lua_getfield(state, library, word.text.c_str()) != LUA_TNUMBER) {
    lua_pop(state, 1);
    lua::push_string(state, word.text);
  }
}

std::string show_bytes(std::string_view bytes) {
  std::string digits;
  for (const char byte : bytes) digits += text("{:02x}", static_cast<unsigned char>(byte));
  return digits;
}

std::string show_result(lua_State* state, int index, const Type& type, bool is_nested);

std::string show_list(lua_State* state, int index, const Type& element) {
  std::vector<std::string> parts;
  const lua_Integer count = lua_getfield(state, index, "n") == LUA_TNUMBER
                                ? lua_tointeger(state, -1)
                                : luaL_len(state, index);
  lua_pop(state, 1);
  for (lua_Integer position = 1; position <= count; ++position) {
    lua_geti(state, index, position);
    parts.push_back(show_result(state, lua_gettop(state), element, true));
    lua_pop(state, 1);
  }
  return text("[{}]", join(parts, ", "));
}

/// Lua's values alone do not say what was unsigned, or what was bytes.
std::string show_result(lua_State* state, int index, const Type& type, bool is_nested) {
  if (lua_isnil(state, index)) return "null";
  if (type.kind == TypeKind::reference &&
      (type.access == Access::ref || type.element->structure != nullptr)) {
    return show_result(state, index, *type.element, is_nested);
  }
  if (lua_type(state, index) == LUA_TNUMBER) {
    const lua_Integer integer = lua_tointeger(state, index);
    if (lua_isinteger(state, index) == 0) return show_real(type.scalar, lua_tonumber(state, index));
    return type.scalar == Scalar::u64 ? text("{}", static_cast<std::uint64_t>(integer))
                                      : text("{}", integer);
  }
  if (const std::string_view bytes = lua::string_at(state, index); bytes.data() != nullptr) {
    if (type.element != nullptr && type.element->name != "c_char") return show_bytes(bytes);
    return is_nested ? string_literal(bytes) : std::string(bytes);
  }
  if (lua_islightuserdata(state, index)) return text("{}", lua_topointer(state, index));
  luaL_checkstack(state, 2, nullptr);
  const int top = lua_gettop(state);
  const auto* box = lua::box_at<lua::ObjectBox>(state, index);
  if (box != nullptr && box->object.is_buffer && box->object.type->comes_as_bytes()) {
    lua::push_string(state, {reinterpret_cast<const char*>(box->object.data), box->object.count});
  }
  const bool is_list = lua_istable(state, index) || (box != nullptr && box->object.is_buffer);
  std::string shown = lua_gettop(state) > top ? show_result(state, top + 1, type, is_nested)
                      : is_list               ? show_list(state, index, *type.element)
                                              : luaL_tolstring(state, index, nullptr);
  lua_settop(state, top);
  return shown;
}

/// A `mut` argument is made from its word, and shown after the results.
void push_arguments(lua_State* state, int table, Library& library, const Method& method,
                    const std::vector<Word>& words) {
  luaL_checkstack(state, (2 * static_cast<int>(words.size())) + 8, "too many arguments");
  auto parameter = method.parameters.begin();
  std::size_t extras = 0;
  for (const Word& word : words) {
    parameter =
        std::find_if(parameter, method.parameters.end(), std::mem_fn(&Parameter::is_visible));
    const Type* type = parameter != method.parameters.end() ? &parameter++->type : nullptr;
    if (type == nullptr && takes_extras(method)) {
      // A type's name, which stays text, and then a value of that type.
      const bool is_name = extras++ % 2 == 0;
      type = type_named(library.manifest(), is_name ? "string" : (&word)[-1].text);
    }
    errno = 0;
    push_word(state, table, word, type);
    if (errno == ERANGE && lua_type(state, -1) == LUA_TNUMBER &&
        std::isinf(lua_tonumber(state, -1))) {
      luaL_error(state, "OverflowError: %s: parameter `%s`: %s is out of range",
                 method.name.c_str(), extras > 0 ? "..." : parameter[-1].name.c_str(),
                 word.text.c_str());
    }
    if (type != nullptr && type->access == Access::mut && !lua_isnil(state, -1))
      lua::make_mutable(state, library, *type);
  }
}

void call_and_print(lua_State* state, const SharedManifest& manifest, const Method& method,
                    const std::vector<Word>& words) {
  luaL_requiref(state, "isthmus", luaopen_isthmus, 0);
  Library& library = lua::push_linked(state, manifest);
  const int table = lua_gettop(state);
  method.is_unsafe ? void(lua_getfield(state, table, "unsafe")) : lua_pushvalue(state, table);
  int argument = lua_gettop(state) + 1;
  push_arguments(state, table, library, method, words);
  int next = lua_gettop(state) + 1;
  lua_getfield(state, table + 1, method.public_name.c_str());
  for (int index = argument; index < next; ++index) lua_pushvalue(state, index);
  lua_call(state, next - argument, LUA_MULTRET);
  if (method.returns_result()) print(show_result(state, next++, method.result.type, false));
  for (const Parameter& output : method.parameters) {
    if (output.is_returned()) print(show_result(state, next++, output.type, false));
  }
  for (const Parameter& parameter : method.parameters) {
    if (parameter.is_visible() && parameter.type.access == Access::mut)
      print(show_result(state, argument, parameter.type, false));
    if (parameter.is_visible()) ++argument;
  }
}

}  // namespace

int call(const std::string& file, const std::string& function,
         const std::vector<std::string>& arguments, const SharedPolicy& policy) {
  const auto manifest = admitted_by(policy, read_manifest(file)).and_then(packs::with_bindings);
  if (!manifest) return complain(manifest.error());
  const auto method = find_function(**manifest, function);
  if (!method) return complain(method.error());
  const std::vector<Word> words(arguments.begin(), arguments.end());
  return with_lua([&](lua_State* state) { call_and_print(state, *manifest, **method, words); },
                  false, policy);
}

}  // namespace isthmus::cli
