#include "importer/layouts.hpp"

#include <algorithm>

#include "model/layout.hpp"
#include "model/limits.hpp"

namespace isthmus::importer {
namespace {

const Type one_byte{.kind = TypeKind::scalar, .scalar = Scalar::u8};

std::vector<CXCursor> fields_of(CXType record) {
  std::vector<CXCursor> fields;
  const auto add = [](CXCursor field, CXClientData list) {
    static_cast<std::vector<CXCursor>*>(list)->push_back(field);
    return CXVisit_Continue;
  };
  clang_Type_visitFields(record, add, &fields);
  return fields;
}

std::uint64_t bytes_in(CXType type) { return std::max(clang_Type_getSizeOf(type), 0LL); }

/// Whether C leaves no choice of where it lies: after the one before it, at its type's alignment.
bool is_ordinary(const Field& field, const Layout::Source& source) {
  const CXType type = clang_getCursorType(source.field);
  return !field.bits && clang_Cursor_hasAttrs(source.field) == 0 &&
         bytes_in(type) == field.type.size() &&
         clang_Type_getAlignOf(type) == field.type.alignment();
}

}  // namespace

void Contents::add(const Contents& other) {
  has_pointers |= other.has_pointers;
  has_reals |= other.has_reals;
  has_stand_ins |= other.has_stand_ins;
}

std::string_view scalar_name(CXType type) {
  switch (canonical(type).kind) {
    case CXType_Bool: return "bool";
    case CXType_Char_S:
    case CXType_Char_U: return "c_char";
    case CXType_SChar: return "i8";
    case CXType_UChar: return "c_uchar";
    case CXType_Short: return "c_short";
    case CXType_UShort: return "c_ushort";
    case CXType_Int: return "c_int";
    case CXType_UInt: return "c_uint";
    case CXType_Long: return "c_long";
    case CXType_ULong: return "c_ulong";
    case CXType_LongLong: return "c_longlong";
    case CXType_ULongLong: return "c_ulonglong";
    case CXType_Int128: return "i128";
    case CXType_UInt128: return "u128";
    case CXType_Float: return "f32";
    case CXType_Double: return "f64";
    case CXType_LongDouble: return "c_longdouble";
    case CXType_Enum: {
      const std::string_view name =
          scalar_name(clang_getEnumDeclIntegerType(clang_getTypeDeclaration(canonical(type))));
      return name == "bool" ? "c_uchar" : name;  // Our enums are integers.
    }
    default: return {};
  }
}

Type Layouts::array_of(Type element, std::uint64_t count) {
  return {.kind = TypeKind::array,
          .element = &elements_.emplace_back(std::move(element)),
          .fixed_length = count};
}

std::optional<Storage> Layouts::storage_of(CXType type) {
  if (is_va_list(type)) return std::nullopt;
  if (const auto scalar = target_.scalar_named(scalar_name(type)))
    return Storage{{.kind = TypeKind::scalar, .scalar = *scalar}, {.has_reals = is_real(*scalar)}};
  const CXType plain = canonical(type);
  switch (plain.kind) {
    case CXType_Pointer: return Storage{{.kind = TypeKind::pointer}, {.has_pointers = true}};
    case CXType_Atomic: return storage_of(clang_Type_getValueType(plain));
    case CXType_Record: {
      const Layout* layout = of(plain);
      if (layout == nullptr) return std::nullopt;
      return Storage{{.kind = TypeKind::structure, .structure = &layout->model}, layout->contents};
    }
    case CXType_Complex:
    case CXType_ConstantArray:
    case CXType_IncompleteArray: {
      const bool is_pair = plain.kind == CXType_Complex;
      auto storage = storage_of(is_pair ? clang_getElementType(plain) : pointee_of(type));
      const auto count = is_pair ? 2 : std::max(clang_getArraySize(plain), 0LL);
      if (!storage || bytes_in(plain) > limits::struct_size) return std::nullopt;
      storage->type = array_of(storage->type, count);
      return storage;
    }
    default: return std::nullopt;
  }
}

Result<Contents> Layouts::check_passable(CXType type) {
  const auto refuse = [&](std::string_view why) {
    return fail(ErrorKind::unsupported, "it passes `{}`{}", c_spelling(type), why);
  };
  if (is_va_list(type)) return fail(ErrorKind::unsupported, "it takes a `va_list`");
  const CXType plain = canonical(type);
  if (plain.kind == CXType_Void) return Contents{};
  if (is_array(plain) || is_function(plain)) return Contents{.has_pointers = true};
  const auto storage = storage_of(type);
  // x87 registers return a complex `long double`, but not a struct of two.
  if (!storage || (plain.kind == CXType_Complex && bytes_in(plain) > 16))
    return refuse(", which the language has no type for");
  const std::uint64_t size = storage->type.size();
  if (size == 0 || size > limits::by_value_size) return refuse(", which is empty or too large");
  // Stand-in bytes count as integers, which matters only where other registers could be chosen.
  constexpr std::uint64_t largest_in_registers = 64;
  const Contents& contents = storage->contents;
  const bool is_integers = !contents.has_reals && (size > 16 || storage->type.alignment() <= 8);
  if (contents.has_stand_ins && !is_integers && size <= largest_in_registers)
    return refuse(" by value, and the language cannot say which registers that takes");
  return contents;
}

Layout Layouts::draft(CXType record) {
  Layout layout;
  layout.model.is_union = clang_getTypeDeclaration(record).kind == CXCursor_UnionDecl;
  for (const CXCursor cursor : fields_of(record)) {
    const CXType type = clang_getCursorType(cursor);
    const auto storage = storage_of(type);
    const bool is_bits = clang_Cursor_isBitField(cursor) != 0;
    if (!storage && is_bits) continue;
    // Only an unnamed bit-field is hidden here, since its place does not matter.
    const std::string name = name_of(cursor);
    Field field{.name = is_bits && name.empty() ? "_"
                        : name == "_"           ? ""
                                                : name,
                .type = storage ? storage->type : array_of(one_byte, bytes_in(type))};
    if (is_bits) field.bits = clang_getFieldDeclBitWidth(cursor);
    layout.contents.add(storage ? storage->contents : Contents{true, true, true});
    layout.model.fields.push_back(std::move(field));
    layout.sources.push_back({cursor, !storage});
  }
  return layout;
}

bool Layouts::fits(Layout& layout, CXType record, bool packed) const {
  Struct& model = layout.model;
  const auto alignment = static_cast<std::uint32_t>(clang_Type_getAlignOf(record));
  model.packed = packed;
  model.requested_alignment = 0;
  lay_out(target_, model);
  if (model.alignment < alignment) {
    model.requested_alignment = alignment;
    lay_out(target_, model);
  }
  const auto is_in_place = [](const Field& field, const Layout::Source& source) {
    return field.is_hidden() || (field.offset * 8) + field.bit_offset == source.first_bit;
  };
  return model.alignment == alignment && model.size == bytes_in(record) &&
         std::ranges::equal(model.fields, layout.sources, is_in_place);
}

/// With every gap written out, for a `packed` struct.
Layout Layouts::padded(const Layout& layout, CXType record) {
  Layout result{.contents = layout.contents};
  result.contents.has_stand_ins = true;
  const bool is_union = result.model.is_union = layout.model.is_union;
  std::uint64_t end = 0;
  const auto add = [&](const Field& field, const Layout::Source& source) {
    result.model.fields.push_back(field);
    result.sources.push_back(source);
    if (!is_union) end += field.bits.value_or(0) + (field.bits ? 0 : field.type.size() * 8);
  };
  const auto pad_to = [&](std::uint64_t bit) {
    const auto add_bits = [&](std::uint64_t count) {
      if (count > 0) add({.name = "_", .type = one_byte, .bits = count}, {});
    };
    if (bit <= end) return;
    add_bits(std::min(bit, align_up(end, 8)) - end);
    if (bit - end >= 8) add({.name = "_", .type = array_of(one_byte, (bit - end) / 8)}, {});
    if (!is_union) add_bits(bit - end);
  };
  for (std::size_t index = 0; index < layout.sources.size(); ++index) {
    if (layout.model.fields[index].is_hidden()) continue;
    pad_to(layout.sources[index].first_bit);
    add(layout.model.fields[index], layout.sources[index]);
  }
  if (!fits(result, record, true)) pad_to(bytes_in(record) * 8);
  return result;
}

Layouts::Bulk Layouts::bulk_of(CXType type) {
  type = canonical(type);
  if (type.kind != CXType_Record) return {};
  Bulk& bulk = bulks_[clang_getTypeDeclaration(type)];
  if (bulk.fields != 0) return bulk;
  for (const CXCursor field : fields_of(type)) {
    const Bulk inner = bulk_of(clang_getCursorType(field));
    bulk.fields = std::min(bulk.fields + 1 + inner.fields, limits::compared_fields + 1);
    bulk.depth = std::max(bulk.depth, inner.depth + 1);
  }
  return bulk;
}

bool Layouts::is_huge(CXType record) {
  return fields_of(canonical(record)).size() * bulk_of(record).fields > limits::compared_fields;
}

/// False for a huge struct whose offsets do not follow from its fields' types.
bool Layouts::find_offsets(Layout& layout, CXType record) {
  Struct& model = layout.model;
  if (!is_huge(record)) {
    for (Layout::Source& source : layout.sources)
      source.first_bit = clang_Cursor_getOffsetOfField(source.field);
    return true;
  }
  // `#pragma pack` is an attribute too.
  if (clang_Cursor_hasAttrs(clang_getTypeDeclaration(record)) != 0 ||
      !std::ranges::equal(model.fields, layout.sources, is_ordinary)) {
    return false;
  }
  lay_out(target_, model);
  for (std::size_t index = 0; index < model.fields.size(); ++index)
    layout.sources[index].first_bit = model.fields[index].offset * 8;
  return true;
}

std::unique_ptr<Layout> Layouts::choose(CXType record) {
  auto layout = std::make_unique<Layout>(draft(record));
  if (!find_offsets(*layout, record)) return nullptr;
  if (fits(*layout, record, false) || fits(*layout, record, true)) {
    // AAPCS64 places an argument by its fields' alignment, and `align(n)` is the struct's.
    const auto has_attributes = [](const Layout::Source& source) {
      return clang_Cursor_hasAttrs(source.field) != 0;
    };
    layout->contents.has_stand_ins |= target_.cpu == Cpu::aarch64 &&
                                      layout->model.requested_alignment > 8 &&
                                      std::ranges::any_of(layout->sources, has_attributes);
    return layout;
  }
  *layout = padded(*layout, record);
  return fits(*layout, record, true) ? std::move(layout) : nullptr;
}

const Layout* Layouts::of(CXType record) {
  record = canonical(record);
  const CXCursor key = clang_getCanonicalCursor(clang_getTypeDeclaration(record));
  if (const auto found = layouts_.find(key); found != layouts_.end()) return found->second.get();
  if (clang_Type_getSizeOf(record) < 0 || bytes_in(record) > limits::struct_size ||
      clang_Type_getAlignOf(record) > limits::alignment || depth_ >= limits::nesting ||
      bulk_of(record).depth > limits::nesting / 2) {  // Its fields' types may take the other half.
    return layouts_[key].get();
  }
  ++depth_;
  auto layout = choose(record);
  --depth_;
  return (layouts_[key] = std::move(layout)).get();
}

}  // namespace isthmus::importer
