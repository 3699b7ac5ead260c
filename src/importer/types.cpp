#include "importer/types.hpp"

#include <algorithm>
#include <array>

#include "importer/attributes.hpp"
#include "model/limits.hpp"

namespace isthmus::importer {
namespace {

/// `uint64_t` and its kin, also as the C library and the kernel spell them.
std::string_view sized_name(std::string_view name) {
  using Pair = std::pair<std::string_view, std::string_view>;
  static constexpr auto names = std::to_array<Pair>({
      {"int8_t", "i8"},      {"uint8_t", "u8"},      {"u_int8_t", "u8"},     {"s8", "i8"},
      {"int16_t", "i16"},    {"uint16_t", "u16"},    {"u_int16_t", "u16"},   {"s16", "i16"},
      {"int32_t", "i32"},    {"uint32_t", "u32"},    {"u_int32_t", "u32"},   {"s32", "i32"},
      {"int64_t", "i64"},    {"uint64_t", "u64"},    {"u_int64_t", "u64"},   {"s64", "i64"},
      {"intmax_t", "i64"},   {"uintmax_t", "u64"},   {"size_t", "usize"},    {"ssize_t", "isize"},
      {"intptr_t", "isize"}, {"uintptr_t", "usize"}, {"ptrdiff_t", "isize"},
  });
  if (name.starts_with("__")) name.remove_prefix(2);
  const auto* found = std::ranges::find(names, name, &Pair::first);
  return found != names.end() ? found->second : name;
}

CXCursor first_declaration(CXType type) {
  return clang_getCanonicalCursor(clang_getTypeDeclaration(type));
}

/// As in `typedef struct point point`, which needs no alias.
bool repeats_its_tag(CXCursor alias) {
  const CXType meaning = canonical(clang_getTypedefDeclUnderlyingType(alias));
  return (meaning.kind == CXType_Record || meaning.kind == CXType_Enum) &&
         name_of(clang_getTypeDeclaration(meaning)) == name_of(alias);
}

bool is_const(CXType type) { return clang_isConstQualifiedType(canonical(type)) != 0; }

Failure no_such_type(CXType type) {
  return fail(ErrorKind::unsupported, "the language has no type for `{}`", c_spelling(type));
}

std::string braced(const std::string& opening, const std::string& body) {
  return text("{} {{{}{}}}", opening, body.empty() ? "" : "\n", body);
}

}  // namespace

std::string Spelled::or_null() const {
  if (!is_function) return text;
  return text.starts_with("fn(") ? '(' + text + ")?" : text + '?';
}

std::string value_of_enumerator(CXCursor enumerator) {
  CXType type = canonical(clang_getCursorType(enumerator));
  if (type.kind == CXType_Enum)
    type = canonical(clang_getEnumDeclIntegerType(clang_getTypeDeclaration(type)));
  const bool is_unsigned = type.kind >= CXType_Bool && type.kind <= CXType_UInt128;
  return is_unsigned ? text("{}", clang_getEnumConstantDeclUnsignedValue(enumerator))
                     : text("{}", clang_getEnumConstantDeclValue(enumerator));
}

bool is_unnamed(CXCursor tag) { return !is_c_name(name_of(tag)); }

Result<> check_typedef_chains(const std::vector<CXCursor>& declarations) {
  CursorMap<std::uint32_t> lengths;
  for (const CXCursor cursor : declarations) {
    if (cursor.kind != CXCursor_TypedefDecl) continue;
    CXType meaning = peeled(clang_getTypedefDeclUnderlyingType(cursor));
    while (meaning.kind == CXType_ConstantArray)
      meaning = peeled(clang_getArrayElementType(meaning));
    const std::uint32_t length =
        1 + (meaning.kind == CXType_Typedef ? lengths[clang_getTypeDeclaration(meaning)] : 0);
    if (length > limits::nesting) {
      return fail(ErrorKind::declaration, "{}: error: typedefs nest deeper than the limit of {}",
                  Position::of(cursor).spelled(), limits::nesting);
    }
    lengths[cursor] = length;
  }
  return {};
}

Types::Types(Context& context) : context_(context) {
  for (const CXCursor cursor : context.sources.declarations()) {
    if (cursor.kind == CXCursor_TypedefDecl) typedefs_.try_emplace(name_of(cursor), cursor);
  }
}

Result<Spelled> Types::spell(CXType type, CXCursor user) {
  if (is_va_list(type)) return no_such_type(type);
  if (depth_ >= limits::nesting / 2) return fail(ErrorKind::unsupported, "its type nests too deep");
  ++depth_;
  const auto spell_peeled = [&](CXType bare) -> Result<Spelled> {
    switch (bare.kind) {
      case CXType_Void: return Spelled{"Unit"};
      case CXType_Typedef: return spell_typedef(bare);
      case CXType_Pointer: return spell_pointer(clang_getPointeeType(bare), user);
      case CXType_FunctionProto: return spell_callback(bare, user);
      case CXType_Atomic: return spell(clang_Type_getValueType(bare), user);
      case CXType_Record: return spell_tag(bare, user);
      default: break;
    }
    if (!context_.layouts.storage_of(bare)) return no_such_type(bare);
    if (bare.kind == CXType_Enum) return spell_tag(bare, user);
    if (bare.kind == CXType_Complex) return spell_complex(bare);
    if (!is_array(bare)) return Spelled{std::string(scalar_name(bare))};
    return spell(clang_getArrayElementType(bare), user).map([&](const Spelled& element) {
      return Spelled{text("[{}; {}]", element.or_null(), std::max(clang_getArraySize(bare), 0LL))};
    });
  };
  auto spelled = spell_peeled(peeled(type));
  --depth_;
  return spelled;
}

Result<Spelled> Types::spell_parameter(CXType type, CXCursor user) {
  if (is_function(type)) return spell_pointer(type, user);
  return is_array(type) ? spell_pointer(pointee_of(type), user) : spell(type, user);
}

Result<Spelled> Types::spell_typedef(CXType type) {
  const CXCursor declaration = first_declaration(type);
  if (const auto found = declared_.find(declaration); found != declared_.end())
    return found->second;
  auto spelled = declare_alias(declaration);
  declared_.emplace(declaration, spelled);
  return spelled;
}

Result<Spelled> Types::declare_alias(CXCursor declaration) {
  const std::string name = name_of(declaration);
  const CXType meaning = clang_getTypedefDeclUnderlyingType(declaration);
  const Target& target = context_.request.target;
  if (const auto sized = target.scalar_named(sized_name(name));
      sized && sized == target.scalar_named(scalar_name(meaning))) {
    return Spelled{std::string(sized_name(name))};
  }
  auto spelled = spell(meaning, declaration);
  const bool is_private = name.starts_with("__") || !is_c_name(name);
  if (!spelled || is_private || is_language_word(name) || repeats_its_tag(declaration))
    return spelled;
  const std::string alias = context_.names.new_type(name);
  context_.add(declaration, text("type {} = {}", alias, spelled->text));
  return Spelled{alias, spelled->is_function};
}

Spelled Types::spell_pointer(CXType pointee, CXCursor user) {
  const auto spelled = spell(pointee, user);
  if (is_function(pointee)) return spelled.value_or(Spelled{"*Unit"});
  return {text("*{}{}", is_const(pointee) ? "const " : "", spelled ? spelled->or_null() : "Unit")};
}

std::string Types::spell_buffer(CXType pointer, bool counts_bytes, bool is_writable,
                                const std::string& length) {
  const CXType pointee = pointee_of(pointer);
  std::string element = "u8";
  if (canonical(pointee).kind != CXType_Void) {
    const auto storage = context_.layouts.storage_of(pointee);
    if (!storage || storage->contents.has_pointers || storage->type.size() == 0 ||
        (counts_bytes && storage->type.size() != 1)) {
      return {};
    }
    const auto spelled = spell(pointee, clang_getNullCursor());
    if (!spelled) return {};
    element = spelled->text;
  }
  return text("{}[{}{}{}]", is_writable && !is_const(pointee) ? "mut " : "", element,
              length.empty() ? "" : "; ", length);
}

Result<Contents> Types::check_callable(CXType function) {
  if (clang_getFunctionTypeCallingConv(canonical(function)) != CXCallingConv_C)
    return fail(ErrorKind::unsupported, "it has a calling convention other than the target's");
  const int count = clang_getNumArgTypes(function);
  if (count > static_cast<int>(limits::parameters))
    return fail(ErrorKind::unsupported, "it has more than {} parameters", limits::parameters);
  auto all = context_.layouts.check_passable(clang_getResultType(function));
  for (int index = 0; all && index < count; ++index) {
    auto contents = context_.layouts.check_passable(clang_getArgType(function, index));
    if (!contents) return contents;
    all->add(*contents);
  }
  return all;
}

Result<Spelled> Types::spell_callback(CXType function, CXCursor user) {
  if (auto callable = check_callable(function); !callable) return failure_of(callable);
  const CXType result = clang_getResultType(function);
  if (clang_isFunctionTypeVariadic(function) != 0)
    return fail(ErrorKind::unsupported, "a callback cannot be variadic");
  if (canonical(result).kind == CXType_Record &&
      context_.layouts.of(result)->contents.has_pointers) {
    return fail(ErrorKind::unsupported, "a callback cannot return a struct that holds pointers");
  }
  const auto count = static_cast<unsigned>(clang_getNumArgTypes(function));
  std::vector<CXCursor> declared = children_of(user, CXCursor_ParmDecl);
  if (declared.size() != count) declared.assign(count, clang_getNullCursor());
  LocalNames names;
  Words parameters;
  for (unsigned index = 0; index < count; ++index) {
    auto type = spell_parameter(clang_getArgType(function, index), declared[index]);
    if (!type) return type;
    const std::string name = names.claim(name_of(declared[index]), text("arg{}", index + 1));
    parameters.push_back(text("{}: {}", name, type->or_null()));
  }
  return spell(result, clang_getNullCursor()).map([&](const Spelled& given) {
    // Nothing would keep alive a function that a callback returned.
    const std::string arrow = " -> " + (given.is_function ? "Ptr" : given.text);
    const bool is_void = canonical(result).kind == CXType_Void;
    return Spelled{text("fn({}){}", join(parameters, ", "), is_void ? "" : arrow), true};
  });
}

Spelled Types::spell_complex(CXType type) {
  const std::string_view part = scalar_name(clang_getElementType(type));
  const auto [entry, is_new] = complexes_.try_emplace(part);
  if (is_new) {
    entry->second = context_.names.new_type(text("complex_{}", part));
    context_.listing.add(0, {}, text("struct {0} {{ re: {1}, im: {1} }}", entry->second, part));
  }
  return {entry->second};
}

std::string Types::name_for_tag(CXCursor tag, CXCursor user) {
  if (!is_unnamed(tag)) {
    // A typedef of another type keeps the name.
    const auto alias = typedefs_.find(name_of(tag));
    const bool is_taken = alias != typedefs_.end() && !repeats_its_tag(alias->second);
    return name_of(tag) + (is_taken ? "_" : "");
  }
  std::string name = is_c_name(name_of(user)) ? name_of(user) : "unnamed";
  if (user.kind != CXCursor_FieldDecl) return name + "_type";
  const auto holder = declared_.find(clang_getCanonicalCursor(clang_getCursorSemanticParent(user)));
  return holder != declared_.end() ? text("{}_{}", holder->second->text, name) : name;
}

Spelled Types::spell_tag(CXType type, CXCursor user) {
  const CXCursor first = first_declaration(type);
  if (const auto found = declared_.find(first); found != declared_.end()) return *found->second;
  if (type.kind == CXType_Enum && is_unnamed(first)) return {std::string(scalar_name(type))};
  const std::string name = context_.names.new_type(name_for_tag(first, user));
  declared_.emplace(first, Spelled{name});
  const CXCursor definition = clang_getCursorDefinition(first);
  unwritten_.emplace_back(clang_Cursor_isNull(definition) != 0 ? first : definition, name);
  return {name};
}

void Types::write_enum(CXCursor tag, const std::string& name) {
  std::string body;
  for (const CXCursor member : children_of(tag, CXCursor_EnumConstantDecl)) {
    const std::string c_name = name_of(member);
    if (context_.hidden_enumerators.contains(c_name)) continue;
    if (!is_usable_name(c_name)) {
      context_.skip(member, "the language cannot have this name");
      continue;
    }
    body += documentation(context_.comments.of(member), "    ");
    body += text("    {} = {},\n", context_.names.value(c_name), value_of_enumerator(member));
  }
  context_.add(tag, braced(text("enum {}: {}", name, scalar_name(clang_getCursorType(tag))), body));
}

/// Empty unless `counted_by` names a field that can hold a count.
std::string Types::counted_field_type(const Layout& layout, CXCursor field) {
  const CXType type = clang_getCursorType(field);
  const auto count = count_of(field);
  if (!count || context_.request.is_survey || layout.model.is_union ||
      canonical(type).kind != CXType_Pointer || !is_usable_name(count->name) ||
      count->name == "_") {
    return {};
  }
  const auto is_its_count = [&](const Field& sibling) {
    return sibling.name == count->name && sibling.type.is_integer() && !sibling.bits;
  };
  if (std::ranges::none_of(layout.model.fields, is_its_count)) return {};
  const std::string buffer = spell_buffer(type, count->is_bytes, true, count->name);
  return buffer.empty() ? "" : text("{}{}?", buffer.starts_with('[') ? "ref " : "", buffer);
}

std::string Types::field_type(const Layout& layout, std::size_t index) {
  const Field& field = layout.model.fields[index];
  const auto& [cursor, is_bytes, first_bit] = layout.sources[index];
  const std::string bits = field.bits ? text("bits({}) ", *field.bits) : "";
  const std::string bytes = field.bits ? "u8" : text("[u8; {}]", field.type.size());
  if (clang_Cursor_isNull(cursor) != 0 || is_bytes) return bits + bytes;
  if (std::string counted = counted_field_type(layout, cursor); !counted.empty()) return counted;
  const auto spelled = spell(clang_getCursorType(cursor), cursor);
  return bits + (spelled ? spelled->or_null() : bytes);
}

void Types::write_record(CXCursor tag, const std::string& name) {
  const Layout* layout = context_.layouts.of(clang_getCursorType(tag));
  if (layout == nullptr) {
    if (context_.layouts.is_huge(clang_getCursorType(tag))) {
      context_.skip(tag, text("its own fields times all its fields are past the limit of {}, so it "
                              "is opaque",
                              limits::compared_fields));
    } else if (clang_isCursorDefinition(tag) != 0) {
      context_.skip(tag, "the language cannot lay out its fields, so it is opaque");
    }
    return context_.add(tag, text("type {} = Unit  // opaque", name));
  }
  LocalNames names;
  std::string body;
  for (std::size_t index = 0; index < layout->sources.size(); ++index) {
    const auto& [cursor, is_bytes, first_bit] = layout->sources[index];
    const std::string c_name = name_of(cursor);
    // clang describes an anonymous member in words.
    const bool is_hidden = c_name.empty() || c_name.find(' ') != std::string::npos;
    Words comment = context_.comments.of(cursor);
    if (is_bytes && !is_hidden)
      comment.push_back(text("The bytes of a `{}`.", c_spelling(clang_getCursorType(cursor))));
    body += documentation(comment, "    ");
    body += text("    {}: {},\n", is_hidden ? "_" : names.claim(c_name, text("field{}", index + 1)),
                 field_type(*layout, index));
  }
  const Struct& model = layout->model;
  const std::string align =
      model.requested_alignment != 0 ? text("align({}) ", model.requested_alignment) : "";
  context_.add(tag, braced(text("{}{}{} {}", model.packed ? "packed " : "", align,
                                model.is_union ? "union" : "struct", name),
                           body));
}

void Types::finish() {
  for (; !unwritten_.empty(); unwritten_.pop_front()) {
    const auto& [tag, name] = unwritten_.front();
    tag.kind == CXCursor_EnumDecl ? write_enum(tag, name) : write_record(tag, name);
  }
}

}  // namespace isthmus::importer
