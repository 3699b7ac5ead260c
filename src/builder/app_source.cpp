#include "builder/app_source.hpp"

#include <map>

#include "app/image.h"
#include "builder/app_header.hpp"
#include "marshal/place.hpp"
#include "model/spelling.hpp"
#include "writers/sdk/c_text.hpp"
#include "writers/sdk/source_text.hpp"

namespace isthmus::builder {
namespace {

/// The end of an `IsthmusKind`.
std::string_view kind_of(const Type& type) {
  if (type.kind == TypeKind::unit) return "unit";
  if (type.kind == TypeKind::string) return "text";
  if (type.kind == TypeKind::pointer) return "pointer";
  if (type.scalar == Scalar::boolean) return "boolean";
  return is_real(type.scalar) || type.scalar == Scalar::u64 ? name_of(type.scalar) : "integer";
}

/// Of an `IsthmusValue`.
std::string_view member_for(const Type& type) {
  if (type.kind != TypeKind::scalar) return kind_of(type);
  return is_real(type.scalar) ? "real" : "integer";
}

std::string value_at(std::size_t index, const Type& type) {
  return text("isthmus_image_values[{}].{}", index, member_for(type));
}

/// For any type but text.
std::string_view pusher_for(const Type& type) {
  if (type.kind == TypeKind::pointer) return "isthmus_image_push_pointer";
  if (type.scalar == Scalar::boolean) return "lua_pushboolean";
  return is_real(type.scalar) ? "lua_pushnumber" : "lua_pushinteger";
}

std::string c_message(const Error& error) {
  return sdk::c_string(text("{}: {}", class_name(error.kind), error.message));
}

std::string slot_of(const Method& method, const Parameter& value) {
  const Type& type = value.type;
  const Place subject = Place::of(method.name);
  const Place place = subject.parameter(value);
  const bool is_whole = type.kind == TypeKind::scalar && !is_real(type.scalar);
  const IntegerRange range =
      range_of(is_whole && type.scalar != Scalar::u64 ? type.scalar : Scalar::i64);
  const Error out_of_range =
      is_whole ? place.out_of_range("\1", type, range_of(type))
               : place.fault(ErrorKind::overflow, "\1 is out of range for `{}`", spell(type));
  const bool is_text = type.kind == TypeKind::string;
  return text("  {{isthmus_image_{}, {}, {}, {}, {}, {}, {}, {}}},\n", kind_of(type), type.nullable,
              sdk::c_integer(range.lowest), sdk::c_integer(static_cast<Int128>(range.highest)),
              is_text ? sdk::c_string(place.describe()) : "0",
              c_message(place.mismatch(type, "\1")),
              type.kind == TypeKind::scalar ? c_message(out_of_range) : "0",
              is_text ? c_message(place.unexpected_null(type)) : "0");
}

std::string constant_row(const Constant& constant) {
  const Operand& value = constant.expression->value;
  const auto [kind, member] = value.sort == Sort::integer ? std::pair("integer", "integer")
                              : value.sort == Sort::real  ? std::pair("f64", "real")
                              : value.sort == Sort::text  ? std::pair("text", "text")
                                                          : std::pair("pointer", "pointer");
  return text(
      "  {{{}, {}, isthmus_image_{}, {{.{} = {}}}, {}}},\n", sdk::c_string(constant.public_name),
      constant.enumeration != nullptr ? sdk::c_string(constant.enumeration->public_name) : "0",
      kind, member, sdk::c_value(value), value.sort == Sort::text ? value.length : 0);
}

class AppWriter {
 public:
  explicit AppWriter(const std::string& prefix) : prefix_(prefix) {}

  AppSource write(const Job& job) {
    source_.line("#include \"image.h\"");
    source_.line("_Static_assert(isthmus_image_format == {}, \"{}\");", int{isthmus_image_format},
                 "the runtime is of another release; make it again with scripts/runtime");
    std::map<const Manifest*, std::string> tables;
    for (const Manifest* manifest : job.manifests()) tables[manifest] = write_tables(*manifest);
    std::string files;
    for (const auto& [name, manifest] : job.names())
      files += text("  {{{}, {}}},\n", sdk::c_string(name), tables.at(manifest));
    files = write_list("const struct IsthmusFile", files);
    std::string rows;
    for (const Method* method : exports_) rows += function_row(*method, "0");
    const std::string exports = write_list("struct IsthmusFunction", rows);
    source_.line("{}", c_modules(job));
    source_.line(
        "static const struct IsthmusImage isthmus_image = {{\"{}\", {}, isthmus_image_modules, {}, "
        "{}, {}}};",
        prefix_, c_bytes(job.script), files, exports, job.policy.sandbox);

    source_.line("int32_t {}_main(void) {{ return isthmus_image_main(&isthmus_image); }}", prefix_);
    source_.line("const char *{}_last_error(void) {{ return isthmus_image_last_error(); }}",
                 prefix_);
    std::vector<std::string> symbols{prefix_ + "_main", prefix_ + "_last_error"};
    for (std::size_t index = 0; index < exports_.size(); ++index) {
      write_export(*exports_[index], text("{} + {}", exports, index));
      symbols.push_back(c_name_of(*exports_[index], prefix_));
    }
    return {source_.text(), std::move(symbols)};
  }

 private:
  std::string new_name() { return text("isthmus_image_part_{}", names_++); }

  std::string write_list(std::string_view type, const std::string& rows) {
    std::string name = new_name();
    source_.line("static {} {}[] = {{\n{}  {{0}}}};", type, name, rows);
    return name;
  }

  /// Gives the names of its externs and its constants.
  std::string write_tables(const Manifest& manifest) {
    std::string externs;
    for (const Method& method : manifest.methods) {
      if (method.is_export) {
        exports_.push_back(&method);
      } else {
        externs += function_row(method, write_extern(method));
      }
    }
    std::string constants;
    for (const Constant& constant : manifest.constants) constants += constant_row(constant);
    externs = write_list("const struct IsthmusFunction", externs);
    return text("{}, {}", externs, write_list("const struct IsthmusConstant", constants));
  }

  std::string function_row(const Method& method, std::string_view call) {
    std::string slots = slot_of(method, method.result);
    for (const Parameter& parameter : method.parameters) slots += slot_of(method, parameter);
    const std::size_t count = method.parameters.size();
    const Error wrong_count =
        Place::of(method.name)
            .fault(ErrorKind::type, "expected {}, got ", counted(count, "argument"));
    return text("  {{{}, {}, {}, {}, {}}},\n", sdk::c_string(method.public_name),
                c_message(wrong_count), count, write_list("const struct IsthmusSlot", slots), call);
  }

  std::string write_extern(const Method& method) {
    std::vector<std::string> arguments;
    arguments.reserve(method.parameters.size());
    for (const Parameter& parameter : method.parameters)
      arguments.push_back(value_at(arguments.size() + 1, parameter.type));
    const Type& result = method.result.type;
    if (is_supplied(method)) source_.line("{};", prototype_of(method, method.symbol, Names::none));
    std::string name = new_name();
    source_.line("static void {}(union IsthmusValue *isthmus_image_values) {{ {}{}({}); }}", name,
                 result.kind == TypeKind::unit ? "" : value_at(0, result) + " = ", method.symbol,
                 join(arguments, ", "));
    return name;
  }

  void write_export(const Method& method, const std::string& function) {
    source_.line("{} {{", prototype_of(method, c_name_of(method, prefix_), Names::numbered));
    const Type& result = method.result.type;
    const bool is_unit = result.kind == TypeKind::unit;
    const std::string_view give_up = is_unit ? "return;" : "return 0;";
    source_.line("  struct lua_State *state = isthmus_image_begin({});", function);
    source_.line("  if (!state) {}", give_up);
    for (std::size_t index = 1; index <= method.parameters.size(); ++index) {
      const Type& type = method.parameters[index - 1].type;
      if (type.kind == TypeKind::string) {
        source_.line("  if (!isthmus_image_push_text(state, isthmus_image_{0}, {1}, {0})) {2}",
                     index, function, give_up);
      } else {
        source_.line("  {}(state, isthmus_image_{});", pusher_for(type), index);
      }
    }
    const std::string outcome =
        text("isthmus_image_finish[isthmus_image_{}](state, {})", kind_of(result), function);
    source_.line("  {};", is_unit ? outcome : text("return {}.{}", outcome, member_for(result)));
    source_.line("}}");
  }

  const std::string& prefix_;
  sdk::Source source_;
  std::vector<const Method*> exports_;
  std::size_t names_ = 0;
};

}  // namespace

AppSource app_source(const Job& job, const std::string& prefix) {
  return AppWriter(prefix).write(job);
}

}  // namespace isthmus::builder
