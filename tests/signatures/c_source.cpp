#include "signatures/c_source.hpp"

#include <algorithm>
#include <array>
#include <string_view>

namespace isthmus::signatures {
namespace {

/// The file links with nothing, so that even `memcpy` follows the convention under test.
constexpr std::string_view prelude = R"(
typedef _Bool bool; typedef void *pointer; typedef float f32; typedef double f64;
typedef signed char i8; typedef short i16; typedef int i32; typedef long long i64;
typedef unsigned char u8; typedef unsigned short u16; typedef unsigned u32;
typedef unsigned long long u64; typedef __int128 i128; typedef unsigned __int128 u128;
typedef long double f80, f128;
__attribute__((used)) static void *memcpy(void *to, const void *from, __SIZE_TYPE__ size) {
  while (size--) ((volatile u8 *)to)[size] = ((const u8 *)from)[size];
  return to;
}
#ifdef GCC_WIN64
/* On Linux, gcc's va_arg forgets that Win64 passes these sizes by reference. */
#define NEXT(T) (sizeof(T) > 8 || (sizeof(T) & (sizeof(T) - 1)) \
  ? *__builtin_va_arg(rest, T *) : __builtin_va_arg(rest, T))
#else
#define NEXT(T) __builtin_va_arg(rest, T)
#endif
)";

void set_bits(std::vector<std::uint8_t>& mask, std::uint64_t first, std::uint64_t count) {
  for (std::uint64_t bit = first; bit < first + count; ++bit) {
    mask[bit / 8] |= static_cast<std::uint8_t>(1U << (bit % 8));
  }
}

void mark(std::vector<std::uint8_t>& mask, const Type& type, std::uint64_t offset) {
  if (type.kind == TypeKind::scalar) {
    std::fill_n(&mask[offset], type.scalar == Scalar::f80 ? 10 : type.size(), 0xFF);
  } else if (type.kind == TypeKind::array) {
    for (std::uint64_t at = 0; at < type.size(); at += type.element->size()) {
      mark(mask, *type.element, offset + at);
    }
  } else {
    for (const Field& field : type.structure->fields) {
      if (!field.bits) {
        mark(mask, field.type, offset + field.offset);
      } else if (!field.is_hidden()) {
        set_bits(mask, (8 * (offset + field.offset)) + field.bit_offset, *field.bits);
      }
    }
  }
}

}  // namespace

Case::Case(const Target& target, const sketch::Function& function, std::size_t number)
    : types(target), signature(types.signature(function)), number_(number) {
  for (const sketch::Sketch& parameter : function.parameters) add_value(parameter);
  if (function.result) add_value(*function.result);
}

void Case::add_value(const sketch::Sketch& sketch) {
  const Type type = types.type(sketch);
  const std::size_t end = values.empty() ? 0 : values.back().cell + values.back().type.size();
  Value& value = values.emplace_back();
  value.type = {type.scalar, type.structure};
  value.cell = align_up(end, std::max(type.alignment(), 8U));
  value.mask.resize(type.size());
  mark(value.mask, type, 0);
  if (type.structure == nullptr) {
    type_names_.emplace_back(name_of(type.scalar));
    return;
  }
  const std::string& name = type_names_.emplace_back(text("T{}_{}", number_, values.size()));
  facts.push_back({text("sizeof({})", name), type.size()});
  facts.push_back({text("_Alignof({})", name), type.alignment()});
  typedefs_ += text("typedef {};\n", declare(type, name, "", 0));
}

/// `path` leads from the value to this part of it, which is at `offset`. In an array it goes
/// through the last element, so that offsets test the stride too.
std::string Case::declare(const Type& type, const std::string& name, const std::string& path,
                          std::uint64_t offset) {
  if (type.kind == TypeKind::scalar) return text("{} {}", name_of(type.scalar), name);
  if (type.kind == TypeKind::array) {
    const std::uint64_t length = type.fixed_length.value_or(0);
    return declare(*type.element, text("{}[{}]", name, length), text("{}[{}]", path, length - 1),
                   offset + type.size() - type.element->size());
  }
  const Struct& structure = *type.structure;
  std::string words = structure.is_union ? "union " : "struct ";
  if (structure.packed) words += "__attribute__((packed)) ";
  if (structure.requested_alignment != 0) {
    words += text("__attribute__((aligned({}))) ", structure.requested_alignment);
  }
  words += "{ ";
  for (const Field& field : structure.fields) {
    words += declare_field(field, path, offset + field.offset) + "; ";
  }
  return text("{}}} {}", words, name);
}

std::string Case::declare_field(const Field& field, const std::string& path, std::uint64_t offset) {
  const std::string name = field.is_hidden() ? "" : text("m{}", fields_named_++);
  const std::string own_path = field.is_hidden() ? path : text("{}.{}", path, name);
  const std::string& owner = type_names_.back();
  if (field.bits) {
    if (!field.is_hidden()) {
      const std::uint64_t first_bit = (8 * offset) + field.bit_offset;
      probes.push_back({owner, own_path, values.back().type.size(), first_bit, *field.bits});
    }
    return text("{} {}:{}", name_of(field.type.scalar), name, *field.bits);
  }
  if (!field.is_hidden()) {
    facts.push_back({text("__builtin_offsetof({}, {})", owner, own_path.substr(1)), offset});
  }
  return declare(field.type, name, own_path, offset);
}

std::string Case::parameter_list() const {
  std::vector<std::string> list;
  while (list.size() < signature.variadic_from.value_or(signature.parameters.size())) {
    list.push_back(text("{} a{}", type_names_[list.size()], list.size()));
  }
  if (signature.variadic_from) list.emplace_back("...");
  return list.empty() ? "void" : join(list, ", ");
}

std::string Case::result_name() const { return signature.result ? type_names_.back() : "void"; }

std::string Case::declaration() const {
  std::string words = text("{}{} f({});", typedefs_, result_name(), parameter_list());
  if (signature.variadic_from) {
    const auto names = std::span(type_names_).first(signature.parameters.size());
    words += text(" /* then {} */", join(names.subspan(*signature.variadic_from), ", "));
  }
  return words;
}

std::string Case::taken(std::size_t index) const {
  return text("*({} *)(sent + {})", type_names_[index], values[index].cell);
}

std::string Case::put(std::size_t index, const std::string& expression) const {
  return text("  *({} *)(got + {}) = {};\n", values[index].is_narrow() ? "i64" : type_names_[index],
              values[index].cell, expression);
}

std::string Case::callee() const {
  const std::size_t count = signature.parameters.size();
  const std::size_t fixed = signature.variadic_from.value_or(count);
  std::string body;
  for (std::size_t index = 0; index < fixed; ++index) body += put(index, text("a{}", index));
  if (fixed < count) {
    body += text("  __builtin_va_list rest;\n  __builtin_va_start(rest, a{});\n", fixed - 1);
  }
  for (std::size_t index = fixed; index < count; ++index) {
    const std::string& name = type_names_[index];
    const bool becomes_int = values[index].is_narrow() && name != "u32";
    const std::string promoted = name == "f32" ? "f64" : name;
    body += put(index, text("NEXT({})", becomes_int ? "i32" : promoted));
  }
  if (signature.result) body += text("  return {};\n", taken(count));
  return text("static {} callee{}({}) {{\n{}}}\n", result_name(), number_, parameter_list(), body);
}

std::string Case::caller() const {
  std::vector<std::string> arguments;
  while (arguments.size() < signature.parameters.size()) {
    arguments.push_back(taken(arguments.size()));
  }
  const std::string call = text("f({})", join(arguments, ", "));
  return text("static void caller{}({} (*f)({})) {{\n{}}}\n", number_, result_name(),
              parameter_list(), signature.result ? put(arguments.size(), call) : call + ";\n");
}

std::string Case::definition() const {
  std::string source = typedefs_ + callee() + caller();
  source += text("static const u64 answers{}[] = {{", number_);
  for (const Fact& fact : facts) source += fact.question + ", ";
  source += text("0}};\nstatic const void *const probes{}[] = {{", number_);
  for (const Probe& probe : probes)
    source += text("&(const {}){{{} = -1}}, ", probe.type, probe.path);
  return source + "0};\n";
}

std::string c_file(std::span<const Case> cases) {
  std::string source(prelude);
  source += text("_Alignas(4096) u8 sent[{0}], got[{0}];\n", exchange_size);
  std::string table;
  for (std::size_t number = 0; number < cases.size(); ++number) {
    source += cases[number].definition();
    table += text("callee{0}, caller{0}, answers{0}, probes{0},\n", number);
  }
  return source + text("const void *const cases[] = {{\n{}}};\n", table);
}

}  // namespace isthmus::signatures
