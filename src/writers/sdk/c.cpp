// A C header for embedders: each target's types, constants, ids and packed argument records.
#include "model/ids.hpp"
#include "model/used.hpp"
#include "writers/sdk/c_text.hpp"
#include "writers/sdk/source_text.hpp"
#include "writers/sdk/surface.hpp"

namespace isthmus::sdk {
namespace {

constexpr std::string_view c_opening = R"(/* {notice}
 *
 * The native library {name}, for <isthmus/isthmus.h>. Load {name}_MANIFEST, a path from this file's
 * folder; then invoke {name}_F_id with a {name}_F_record, to get a {name}_F_result. */
#ifndef ISTHMUS_SDK_{name}
#define ISTHMUS_SDK_{name}

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {{
#endif

/* In a record nothing is aligned, not even a struct that asks to be. */
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wpacked-not-aligned"
#endif

)";

constexpr std::string_view c_closing = R"(#else
#error "{name} is packaged for {targets}, and not for this target"
#endif

#pragma GCC diagnostic pop

#ifdef __cplusplus
}}
#endif
#endif
)";

std::string condition_for(const Target& target) {
  const char* system = target.system == System::gnu_linux ? "__linux__"
                       : target.system == System::macos   ? "__APPLE__"
                                                          : "_WIN32";
  return text("defined(__{}__) && defined({})", target.cpu == Cpu::x86_64 ? "x86_64" : "aarch64",
              system);
}

/// For one target.
class HeaderSection {
 public:
  HeaderSection(const Sdk& sdk, const Manifest& manifest) : sdk_(sdk), manifest_(manifest) {}

  std::string write() {
    body_.line("\n#define {} \"{}/native/{}/manifest.json\"\n", global("MANIFEST"), sdk_.name,
               manifest_.target.triple());
    layout_check_ = global("layout_is_as_published");
    name_types();
    for (const Constant& constant : manifest_.constants) {
      body_.line("{}#define {} {}", block_comment(constant.doc), global(constant.public_name),
                 c_value(constant.expression->value));
    }
    for (const NamedType& named : manifest_.types) write_type(named);
    for (const Method& method : manifest_.methods) {
      if (!sdk_.omitted.contains(&method)) write_method(method);
    }
    return body_.text() + "\n";
  }

 private:
  std::string global(std::string_view name) {
    return globals_.take(text("{}_{}", sdk_.name, name));
  }

  /// A name that is the compiler's, or that starts as ours do, could be a macro or hide a type.
  std::string field_name(const std::string& declared, NamePool& scope) const {
    const std::string name = plain_name(declared);
    const bool is_compilers =
        name.starts_with("__") || (name.size() > 1 && name[0] == '_' && std::isupper(name[1]) != 0);
    if (name.starts_with(sdk_.name + "_") || is_compilers)
      return scope.take(text("{}{}", sdk_.name.starts_with('f') ? "member_" : "field_", name));
    return scope.take(is_among(name, c_keywords) ? name + "_" : name);
  }

  void name_types() {
    for (const Manifest* each : with_used(manifest_)) {
      for (const Struct& structure : each->structs) {
        const std::string& name = names_[&structure] = global(structure.public_name);
        body_.line("typedef {0} {1} {1};", structure.is_union ? "union" : "struct", name);
      }
      for (const Handle& handle : each->handles) write_handle(handle);
    }
    body_.add("\n");
  }

  void write_handle(const Handle& handle) {
    const std::string& name = names_[&handle] = global(handle.public_name);
    const std::string declared =
        handle.form == HandleForm::opaque
            ? text("struct {}* {}", global(handle.public_name + "_opaque"), name)
        : handle.form == HandleForm::integer
            ? declare(handle.underlying, name)
            : text("{}* {}", names_.at(handle.underlying.structure), name);
    const std::string release =
        handle.release.empty() ? "" : text("Released by `{}`.", handle.release);
    body_.line("{}typedef {};", block_comment(paragraphs(handle.doc, release)), declared);
  }

  /// C's declarator grows outwards from the name.
  std::string declare(const Type& type, const std::string& inner, bool is_written = false) {
    switch (type.kind) {
      case TypeKind::unit: return "void " + inner;
      case TypeKind::string:
        return text("{} {}*{}", type.unit_size == 1 ? "char" : text("uint{}_t", type.unit_size * 8),
                    is_written ? "" : "const ", inner);
      case TypeKind::pointer: return "void *" + inner;
      case TypeKind::raw_pointer:
      case TypeKind::buffer:
      case TypeKind::reference: return declare_pointer(type, inner, is_written);
      case TypeKind::array:
        if (type.element->structure != nullptr) define(*type.element->structure);
        return declare(*type.element, text("{}[{}]", inner, type.fixed_length.value_or(0)));
      case TypeKind::structure: return text("{} {}", names_.at(type.structure), inner);
      case TypeKind::handle: return text("{} {}", names_.at(type.handle), inner);
      case TypeKind::function: return text("{} {}", function_name(*type.function), inner);
      default: return text("{} {}", c_scalar(type), inner);
    }
  }

  std::string declare_pointer(const Type& type, const std::string& inner, bool is_written) {
    if (type.element->kind == TypeKind::array) return declare(*type.element, text("(*{})", inner));
    const bool is_const =
        !is_written && type.access != Access::mut && type.kind != TypeKind::raw_pointer;
    return declare(*type.element, text("{}*{}", is_const ? "const " : "", inner));
  }

  std::string declare(const Parameter& parameter, const std::string& name) {
    if (!parameter.is_cell() || parameter.allocates_handle())
      return declare(parameter.type, name, parameter.is_allocated());
    const bool is_array = parameter.type.kind == TypeKind::array;
    return declare(parameter.type, is_array ? text("(*{})", name) : "*" + name);
  }

  /// Defined at its first use, under the name of what needs it.
  std::string function_name(const Method& function) {
    if (const auto found = names_.find(&function); found != names_.end()) return found->second;
    const std::string name = names_[&function] = global(subject_ + "_fn");
    NamePool scope;
    std::vector<std::string> parameters;
    for (const Parameter& parameter : function.parameters) {
      if (parameters.size() == function.variadic_from) break;
      parameters.push_back(declare(parameter, field_name(parameter.name, scope)));
    }
    if (function.variadic_from && !parameters.empty()) parameters.emplace_back("...");
    const std::string list = parameters.empty() ? "void" : join(parameters, ", ");
    const std::string declared = declare(function.result.type, text("(*{})({})", name, list));
    body_.line("typedef {};", declared);
    return name;
  }

  /// C99 has no static assertion.
  void check_layout(const std::string& condition) {
    body_.line("extern char {}[{} ? 1 : -1];", layout_check_, condition);
  }

  std::string declare(const Field& field, const std::string& name) {
    if (field.type.structure != nullptr && field.type.kind == TypeKind::structure)
      define(*field.type.structure);
    if (!field.bits) return declare(field.type, name);
    return text("__extension__ {} : {}", declare(field.type, field.is_hidden() ? "" : name),
                *field.bits);
  }

  void define(const Struct& structure) {
    if (!defined_.insert(&structure).second) return;
    const std::string name = names_.at(&structure);
    std::string layout = text("sizeof({}) == {}", name, structure.size);
    NamePool scope;
    Source fields;
    for (const Field& field : structure.fields) {
      const std::string own = field_name(field.name, scope);
      subject_ = text("{}_{}", structure.public_name, field.name);
      fields.line("{}  {};", block_comment(field.doc, "  "), declare(field, own));
      if (!field.bits) layout += text(" &&\n    offsetof({}, {}) == {}", name, own, field.offset);
    }
    const std::uint32_t alignment = structure.requested_alignment;
    body_.line("{}{} {}{}{} {{\n{}}};", block_comment(structure.doc),
               structure.is_union ? "union" : "struct",
               structure.packed ? "__attribute__((packed)) " : "",
               alignment != 0 ? text("__attribute__((aligned({}))) ", alignment) : "", name,
               fields.text());
    check_layout(layout);
  }

  void write_type(const NamedType& named) {
    const Declaration& declared = *named.declaration;
    body_.add("\n");
    if (named.type->structure == &declared) define(*named.type->structure);
    if (class_of(*named.type) != &declared) {
      subject_ = declared.public_name;
      const std::string alias = declare(*named.type, global(declared.public_name));
      body_.line("{}typedef {};", block_comment(declared.doc), alias);
    }
    body_.line("#define {} UINT64_C(0x{:016x})", global(declared.public_name + "_type_id"),
               type_id_of(declared));
  }

  static std::string note_on(const Parameter& parameter) {
    const PublishedOwnership ownership = published_ownership_of(parameter);
    std::vector<std::string> notes;
    if (parameter.direction != Direction::in) notes.emplace_back(name_of(parameter.direction));
    if (ownership != PublishedOwnership::value) notes.emplace_back(name_of(ownership));
    if (parameter.type.nullable) notes.emplace_back("may be NULL");
    return notes.empty() ? "" : text(" /* {} */", join(notes, ", "));
  }

  std::string declare_slot(const Method& method, const Parameter& value, const std::string& name) {
    subject_ = text("{}_{}", method.public_name, value.name);
    if (value.type.kind == TypeKind::structure) define(*value.type.structure);
    return text("{};{}", declare(value, name), note_on(value));
  }

  /// A thunk may write past the value, up to a multiple of 16 bytes.
  void write_result(const Method& method) {
    const std::string value = declare_slot(method, method.result, "value");
    body_.line("typedef union {0} {{\n  {1}\n  unsigned char room[{2}];\n}} {0};",
               global(method.public_name + "_result"), value,
               align_up(method.result.type.size(), 16));
  }

  void write_method(const Method& method) {
    const std::string& name = method.public_name;
    body_.line("\n{}#define {} UINT64_C(0x{:016x})", block_comment(documentation_of(method)),
               global(name + "_id"), id_of(method));
    if (method.result.type.kind != TypeKind::unit) write_result(method);
    if (method.parameters.empty()) return;
    NamePool scope;
    Source slots;
    for (const Parameter& parameter : method.parameters)
      slots.line("  {}", declare_slot(method, parameter, field_name(parameter.name, scope)));
    const std::string record = global(name + "_record");
    body_.line("typedef struct __attribute__((packed)) {0} {{\n{1}}} {0};", record, slots.text());
    check_layout(text("sizeof({}) == {}", record, method.signature().record_size()));
  }

  const Sdk& sdk_;
  const Manifest& manifest_;
  NamePool globals_{c_keywords};
  std::unordered_map<const Declaration*, std::string> names_;
  std::unordered_set<const Struct*> defined_;
  std::string subject_;  ///< What is being declared.
  std::string layout_check_;
  Source body_;
};

Files write_c(const Sdk& sdk) {
  std::string header = fill(c_opening, sdk);
  for (const SharedManifest& manifest : sdk.manifests) {
    header += text("#{} {}\n{}", manifest == sdk.manifests.front() ? "if" : "elif",
                   condition_for(manifest->target), HeaderSection(sdk, *manifest).write());
  }
  // With the suffix, it cannot hide the library's own header.
  return {{sdk.name + "_sdk.h", header + fill(c_closing, sdk)}};
}

bool is_reserved_in_c(std::string_view /*module*/) { return false; }

}  // namespace

const Language c_language{"c", is_reserved_in_c, "{name}/native", write_c};

}  // namespace isthmus::sdk
