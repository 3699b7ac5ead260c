#include "marshal/place.hpp"

#include <bit>

#include "marshal/handle.hpp"
#include "marshal/plan.hpp"
#include "model/spelling.hpp"

namespace isthmus {
namespace {

/// What a script can pass for the type, where its name alone does not say.
std::string_view accepted_for(const Type& type) {
  switch (type.kind) {
    case TypeKind::scalar:
      if (type.scalar == Scalar::boolean) return "a boolean for ";
      return is_real(type.scalar) ? "a number for " : "an integer for ";
    case TypeKind::buffer:
    case TypeKind::array:
      return type.access == Access::mut ? "a writable buffer for " : "a buffer or a list for ";
    case TypeKind::reference:
      if (type.access != Access::mut) return "";
      return type.element->kind == TypeKind::structure ? "a struct object for "
                                                       : "a writable buffer for ";
    case TypeKind::function: return "a function for ";
    default: return "";
  }
}

}  // namespace

std::string Place::describe() const {
  if (kind == Kind::subject) return *name;
  const std::string before = outer->describe();
  const std::string_view comma = outer->kind == Kind::subject ? ": " : ", ";
  if (kind == Kind::element) return concat({before, comma, "element ", std::to_string(index)});
  if (kind == Kind::field) return concat({before, comma, "field `", *name, "`"});
  if (declared->is_result) return concat({before, comma, "result"});
  const std::string computed =
      declared->computed != nullptr ? concat({" = `", spell(*declared->computed), "`"}) : "";
  return concat({before, comma, "parameter `", declared->name, "`", computed});
}

Error Place::located(ErrorKind error, std::string_view cause) const {
  return {error, concat({describe(), ": ", cause})};
}

Error Place::mismatch(const Type& wanted, std::string_view came) const {
  return {ErrorKind::type, concat({describe(), ": expected ", accepted_for(wanted), "`",
                                   spell(wanted), "`, got ", came})};
}

Error Place::out_of_range(std::string_view value, const Type& type,
                          const IntegerRange& range) const {
  const bool is_bit_field = kind == Kind::field && range.highest != range_of(type.scalar).highest;
  const auto ones = std::popcount(static_cast<std::uint64_t>(range.highest)) +
                    std::popcount(static_cast<std::uint64_t>(range.highest >> 64));
  const std::string width =
      is_bit_field ? text("bits({}) ", ones + (is_signed(type.scalar) ? 1 : 0)) : "";
  return {ErrorKind::overflow, concat({describe(), ": ", value, " is out of range for `", width,
                                       spell(type), "` (", Integer::of(range.lowest).to_string(),
                                       " to ", Integer{range.highest}.to_string(), ")"})};
}

Error Place::out_of_range(long double value, const Type& type) const {
  return fault(ErrorKind::overflow, "{:g} is out of range for `{}`", value, spell(type));
}

Error Place::embedded_nul(std::size_t at) const {
  return fault(ErrorKind::value, "the text has an embedded NUL at offset {}, where C would cut it",
               at);
}

Error Place::wrong_length(const Type& type, std::size_t came, Int128 wanted) const {
  if (wanted < 0) {
    return fault(ErrorKind::value, "the length in `{}` is negative: {}", spell(type), wanted);
  }
  const bool is_bytes = stride_of(type) == 1;
  return fault(ErrorKind::value, "expected {} {} {} for `{}`, got {}",
               type.fixed_length ? "exactly" : "at least", wanted, is_bytes ? "bytes" : "elements",
               spell(type), came);
}

Error Place::unexpected_null(const Type& type) const {
  return fault(ErrorKind::value, "C gave NULL for `{0}`; if it may, declare `{0}?`", spell(type));
}

Error Place::closed(const HandleState& handle) const {
  return fault(ErrorKind::closed, "the `{}` is closed{}", handle.type->name,
               handle.is_owned ? "" : ": it was only borrowed, and that has ended");
}

Error Place::unknown_field(ErrorKind error, const Struct& structure, std::string_view field) const {
  NearestMatch nearest(field);
  std::vector<std::string> names;
  for (const Member& member : structure.members) {
    nearest.consider(member.field->name);
    names.push_back(member.field->name);
  }
  const std::string all = "it has " + (names.empty() ? "none" : join(names, ", "));
  if (field.empty()) {
    return fault(error, "`{}` takes its fields by name, not by position or any other key; {}",
                 structure.name, all);
  }
  return fault(error, "`{}` has no field `{}`; {}", structure.name, field, nearest.suggestion(all));
}

Error wrong_count(const Plan& plan, std::size_t came) {
  std::vector<std::string> names;
  for (const Step& step : plan.steps) {
    if (step.is_visible) names.push_back(step.parameter->name);
  }
  return Place::of(plan.name).fault(
      ErrorKind::type, "expected {}{}, got {}{}", counted(names.size(), "argument"),
      names.empty() ? "" : text(" ({})", join(names, ", ")), came,
      came < names.size() ? text(": parameter `{}` is missing", names[came]) : "");
}

Error unknown_parameter(const Plan& plan, std::string_view name) {
  NearestMatch nearest(name);
  for (const Step& step : plan.steps) {
    if (step.is_visible) nearest.consider(step.parameter->name);
  }
  return Place::of(plan.name).fault(ErrorKind::type, "there is no parameter `{}`; {}", name,
                                    nearest.suggestion("it is " + spell(*plan.method)));
}

Error unknown_type(std::string_view function, std::string_view name, std::string_view came) {
  constexpr std::string_view choices =
      "give a library's type, or a name such as \"u8\", \"c_int\" or \"Ptr\"";
  if (name.empty())
    return {ErrorKind::type, text("{}: expected a type, got {}; {}", function, came, choices)};
  NearestMatch nearest(name);
  for (const std::string_view known : Target::scalar_names()) nearest.consider(known);
  return {ErrorKind::value,
          text("{}: unknown type `{}`; {}", function, name, nearest.suggestion(choices))};
}

Error Place::no_memory(Uint128 count, std::size_t size) const {
  return fault(ErrorKind::memory, "cannot allocate {} elements of {}", count,
               counted(size, "byte"));
}

}  // namespace isthmus
