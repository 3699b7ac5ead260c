#include "diff/against_header.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <deque>
#include <optional>
#include <set>
#include <tuple>
#include <vector>

#include "model/shim.hpp"
#include "model/spelling.hpp"

namespace isthmus {
namespace {

/// A name of ours as C spells it. A typedef's is C's already.
std::string_view name_in_c(std::string_view name) {
  using Pair = std::pair<std::string_view, std::string_view>;
  static constexpr auto names = std::to_array<Pair>({
      {"Unit", "void"},
      {"Ptr", "void *"},
      {"c_char", "char"},
      {"c_uchar", "unsigned char"},
      {"c_short", "short"},
      {"c_ushort", "unsigned short"},
      {"c_int", "int"},
      {"c_uint", "unsigned int"},
      {"c_long", "long"},
      {"c_ulong", "unsigned long"},
      {"c_longlong", "long long"},
      {"c_ulonglong", "unsigned long long"},
      {"c_longdouble", "long double"},
      {"f32", "float"},
      {"f64", "double"},
      {"usize", "size_t"},
      {"isize", "ssize_t"},
  });
  const auto* found = std::ranges::find(names, name, &Pair::first);
  return found != names.end() ? found->second : name;
}

std::string spell_in_c(const Type& type) {
  if (type.kind == TypeKind::raw_pointer && type.name.empty()) {
    const std::string pointee = spell_in_c(*type.element);
    return pointee + (pointee.ends_with('*') ? "*" : " *");
  }
  const std::string name = spell(type);
  const bool is_sized = type.is_integer() && name == name_of(type.scalar) && type.size() <= 8;
  if (is_sized) return text("{}int{}_t", name[0] == 'u' ? "u" : "", name.substr(1));
  return std::string(name_in_c(name));
}

bool is_address(const Type& type) {
  return type.scalar == Scalar::pointer && type.kind != TypeKind::unit &&
         type.kind != TypeKind::structure && type.kind != TypeKind::array;
}

bool is_number(const Type& type) { return type.scalar != Scalar::pointer; }

/// With what it comes to, which its name may hide.
std::string shown(const std::string& name, const Type& type) {
  if (is_number(type) && name != name_of(type.scalar))
    return text("`{}` ({})", name, name_of(type.scalar));
  return text("`{}`", name);
}

/// What a pointer leads to; null if it does not say.
const Type* target_of(const Type& pointer) {
  const Type* target =
      pointer.kind == TypeKind::handle ? &pointer.handle->underlying : pointer.element;
  // An array behind a pointer starts with its first element.
  while (target != nullptr && target->access == Access::unstated && target->fixed_length &&
         target->element != nullptr) {
    target = target->element;
  }
  return target != nullptr && target->kind != TypeKind::unit ? target : nullptr;
}

/// As a function that wipes any struct does.
bool takes_only_bytes(const Method& method) {
  const Type* target =
      method.parameters.size() == 1 ? target_of(method.parameters[0].type) : nullptr;
  return target != nullptr && target->is_byte();
}

bool are_same_value(const Operand& ours, const Operand& theirs) {
  if (ours.sort == Sort::text || theirs.sort == Sort::text)
    return ours.sort == theirs.sort && ours.as_text() == theirs.as_text();
  if (ours.sort != Sort::real && theirs.sort != Sort::real) return ours.integer == theirs.integer;
  // The header's may be a `float`.
  const double real = ours.as_real();
  return real == theirs.as_real() || (std::isnan(real) && std::isnan(theirs.as_real())) ||
         (std::abs(real) < 0x1p127 && static_cast<float>(real) == theirs.as_real());
}

class Comparison {
 public:
  Comparison(const Manifest& manifest, const Header& header, Diagnostics& diagnostics)
      : manifest_(manifest), header_(header), diagnostics_(diagnostics) {}

  std::size_t run() {
    compare_symbols(manifest_.methods, header_.declared.methods);
    compare_symbols(manifest_.variables, header_.declared.variables);
    compare_releases();
    compare_constants();
    compare_named_types();
    // Not as they are met, since structs may point to one another in a long chain.
    for (; !pending_.empty(); pending_.pop_front()) compare_layouts(pending_.front());
    return compared_;
  }

 private:
  struct Subject {
    std::string words;
    Span span;
  };
  struct StructPair {
    const Struct* ours;
    const Struct* theirs;
    Span use;
  };

  void report(const Subject& subject, std::string_view ours, std::string_view theirs,
              std::string help = {}) {
    diagnostics_.error(subject.span,
                       text("{} {} here, but {} in {}", subject.words, ours, theirs, header_.name),
                       std::move(help));
  }

  void report_types(const Subject& subject, const std::string& spelled, const Type& ours,
                    const Type& theirs) {
    const Type* number = is_number(theirs) ? &theirs : nullptr;
    std::string help;
    if (number != nullptr) {
      const bool is_built_in = manifest_.target.scalar_named(number->name).has_value();
      help = text("in a `.ffi` file, that is `{}`",
                  is_built_in ? std::string_view(number->name) : name_of(number->scalar));
    } else if (const Type* target = target_of(theirs); target != nullptr && is_number(*target)) {
      help = text("that leads to `{}`", name_of(target->scalar));
    }
    report(subject, "is " + shown(spelled, ours), shown(spell_in_c(theirs), theirs), help);
  }

  /// False if they differ here. What differs inside a struct or a callback is reported apart.
  bool agree(const Type& ours, const Type& theirs, const Subject& subject) {
    if (is_number(ours) && is_number(theirs)) {
      // C leaves an enum's signedness to the compiler.
      return ours.scalar == theirs.scalar ||
             (theirs.enumeration != nullptr && is_integer(ours.scalar) &&
              ours.size() == theirs.size());
    }
    if (is_address(ours) && is_address(theirs)) return pointers_agree(ours, theirs, subject);
    if (ours.kind == TypeKind::array && ours.element->is_byte())
      return ours.size() == theirs.size();
    if (ours.kind != theirs.kind) return false;
    if (ours.kind == TypeKind::structure &&
        paired_.emplace(ours.structure, theirs.structure).second)
      pending_.push_back({ours.structure, theirs.structure, subject.span});
    return ours.kind != TypeKind::array || (ours.fixed_length == theirs.fixed_length &&
                                            agree(*ours.element, *theirs.element, subject));
  }

  bool pointers_agree(const Type& ours, const Type& theirs, const Subject& subject) {
    if (ours.function != nullptr && theirs.function != nullptr) {
      if (paired_.emplace(ours.function, theirs.function).second) {
        const std::string owner = subject.words + ", as a function";
        compare_signatures(*ours.function, *theirs.function, {owner, subject.span}, false);
      }
      return true;
    }
    if (ours.function != nullptr) return target_of(theirs) == nullptr;
    if (ours.kind == TypeKind::string) {
      const Type* unit = target_of(theirs);
      return theirs.function == nullptr &&
             (unit == nullptr || (unit->is_integer() && unit->size() == ours.unit_size));
    }
    return targets_agree(target_of(ours), theirs, subject);
  }

  bool targets_agree(const Type* ours, const Type& their_pointer, const Subject& subject) {
    const Type* theirs = target_of(their_pointer);
    if (ours == nullptr || theirs == nullptr)
      return ours == nullptr || their_pointer.function == nullptr;
    // Bytes are bytes, whatever their sign; and they may stand for a struct that C keeps to itself.
    if (ours->is_byte() && (theirs->is_byte() || theirs->kind == TypeKind::structure)) return true;
    return agree(*ours, *theirs, subject);
  }

  void compare_values(const Type& ours, const Type& theirs, const Subject& subject) {
    if (!agree(ours, theirs, subject)) report_types(subject, spell(ours), ours, theirs);
  }

  void compare_parameters(const Parameter& ours, const Type& theirs, const Subject& subject) {
    if (!ours.is_cell() || ours.allocates_handle())
      return compare_values(ours.type, theirs, subject);
    if (is_address(theirs) && targets_agree(&ours.type, theirs, subject)) return;
    const char* word = ours.direction == Direction::out ? "out " : "inout ";
    report_types(subject, word + spell(ours.type), ours.type, theirs);
  }

  /// Without `is_own`, its parameters may lie in another file.
  void compare_signatures(const Method& ours, const Method& theirs, const Subject& owner,
                          bool is_own) {
    const auto part = [&](const std::string& words, Span span) {
      return Subject{text("{}: {}", owner.words, words),
                     is_own && !span.empty() ? span : owner.span};
    };
    compare_values(ours.result.type, theirs.result.type, part("the result", ours.result.span));
    if (theirs.variadic_from == 0U) return;  // `int f()` says nothing of its parameters.
    const std::size_t count = ours.variadic_from.value_or(ours.parameters.size());
    if (count != theirs.parameters.size() ||
        ours.variadic_from.has_value() != theirs.variadic_from.has_value()) {
      const auto arity = [](std::size_t fixed, const Method& method) {
        return counted(fixed, "parameter") + (method.variadic_from ? " and `...`" : "");
      };
      return report(owner, "has " + arity(count, ours), arity(theirs.parameters.size(), theirs),
                    text("the header's is `{}`", spell(theirs)));
    }
    for (std::size_t index = 0; index < count; ++index) {
      const Parameter& parameter = ours.parameters[index];
      compare_parameters(parameter, theirs.parameters[index].type,
                         part(text("parameter `{}`", parameter.name), parameter.span));
    }
  }

  void compare(const Method& ours, const Method& theirs) {
    compare_signatures(ours, theirs, {text("`{}`", ours.name), ours.span}, true);
  }
  void compare(const Variable& ours, const Variable& theirs) {
    compare_values(ours.type, theirs.type, {text("`{}`", ours.name), ours.span});
  }

  template <typename T>
  using Index = std::unordered_map<std::string_view, const T*>;

  template <typename T>
  static Index<T> index_of(const std::deque<T>& declarations) {
    Index<T> index;
    for (const T& each : declarations) index.emplace(each.symbol, &each);
    for (const T& each : declarations) index.emplace(each.name, &each);
    return index;
  }

  /// Null, with a warning, if the header lacks it.
  template <typename T>
  const T* match(const Index<T>& declared, std::string symbol, Span span) {
    symbol.resize(std::min(symbol.find('@'), symbol.size()));
    const bool is_shim = symbol.starts_with(shim_prefix);
    if (is_shim) symbol.erase(0, shim_prefix.size());
    const auto found = declared.find(symbol);
    if (found == declared.end()) {
      if (!is_shim) warn_unmatched(span, symbol);
      return nullptr;
    }
    if (!is_shim && found->second->symbol != symbol) {
      diagnostics_.warn(
          span, text("{} gives `{}` the symbol `{}`", header_.name, symbol, found->second->symbol),
          "name that one in `symbol(\"…\")`");
    }
    return found->second;
  }

  template <typename T>
  void compare_symbols(const std::deque<T>& ours, const std::deque<T>& theirs) {
    const Index<T> declared = index_of(theirs);
    for (const T& each : ours) {
      if constexpr (std::is_same_v<T, Method>) {
        if (each.is_export || each.call_kind != CallKind::c) continue;
      }
      const T* other = match(declared, each.symbol, each.span);
      if (other == nullptr) continue;
      ++compared_;
      compare(each, *other);
    }
  }

  /// Those that the file names and does not declare, each of which is given only its value.
  void compare_releases() {
    const Index<Method> declared = index_of(header_.declared.methods);
    std::set<std::string_view> seen{"", "free"};  // Few headers include the C library's.
    for (const Method& each : manifest_.methods) seen.insert(each.name);
    const auto compare_one = [&](const std::string& name, const Type& released, Span span) {
      const Method* theirs = seen.insert(name).second ? match(declared, name, span) : nullptr;
      if (theirs == nullptr || (is_address(released) && takes_only_bytes(*theirs))) return;
      Method ours;
      ours.parameters.push_back({.name = "value", .type = released});
      ours.result = theirs->result;
      compare_signatures(ours, *theirs, {text("the release `{}`", name), span}, false);
    };
    for (const Handle& each : manifest_.handles) {
      if (!each.has_finalizers) compare_one(each.release, each.type, each.span);
    }
    for (const Method& method : manifest_.methods) {
      for (const Parameter& each : method.parameters)
        compare_one(each.release, each.received_type(), each.span);
      compare_one(method.result.release, method.result.type, method.result.span);
    }
  }

  void warn_unmatched(Span span, const std::string& symbol) {
    const auto skipped = header_.skipped.find(symbol);
    diagnostics_.warn(
        span, text("`{}` is not compared: {}", symbol,
                   skipped != header_.skipped.end() ? skipped->second
                                                    : header_.name + " does not declare it"));
  }

  void compare_constants() {
    std::unordered_map<std::string_view, const Operand*> values;
    for (const Constant& each : header_.declared.constants)
      values.emplace(each.name, &each.expression->value);
    for (const Constant& each : manifest_.constants) {
      const auto found = values.find(each.name);
      if (found == values.end()) continue;
      ++compared_;
      if (const Operand& value = each.expression->value; !are_same_value(value, *found->second))
        report({text("`{}`", each.name), each.span}, "is " + spell(value), spell(*found->second));
    }
  }

  void compare_named_types() {
    std::unordered_map<std::string_view, const Type*> types;
    for (const auto& [declaration, type] : header_.declared.types)
      types.emplace(declaration->name, type);
    for (const auto& [declaration, type] : manifest_.types) {
      const auto found = types.find(declaration->name);
      // A handle or a `Ptr` that has a struct's name stands for a pointer to it.
      if (found == types.end() || found->second->kind == TypeKind::unit ||
          type->kind == TypeKind::unit || type->kind == TypeKind::handle ||
          (is_address(*type) && !is_address(*found->second))) {
        continue;
      }
      ++compared_;
      compare_values(*type, *found->second, {text("`{}`", declaration->name), declaration->span});
    }
  }

  /// What starts where `ours` does: fields, anonymous members, and with `goes_inside`, the fields
  /// of named members too.
  static void gather_at(const Member& ours, const Struct& theirs, std::uint64_t base,
                        bool goes_inside, std::vector<Member>& found) {
    for (const Field& field : theirs.fields) {
      const std::uint64_t offset = base + field.offset;
      const bool is_struct = field.type.kind == TypeKind::structure;
      const bool is_shown =
          !field.is_hidden() || (is_struct && ours.field->type.kind == TypeKind::structure);
      if (is_shown && offset == ours.offset && field.bit_offset == ours.field->bit_offset)
        found.push_back({&field, &theirs, offset});
      if (is_struct && offset <= ours.offset && (goes_inside || field.is_hidden()))
        gather_at(ours, *field.type.structure, offset, goes_inside, found);
    }
  }

  /// The header's field of that name; or else, for one that was renamed, the likeliest in its
  /// place. Either side may name a struct or a union whose fields the other shows through a `_`.
  static std::optional<Member> counterpart(const Member& ours, bool shows_through,
                                           const Struct& theirs) {
    const Member* named = theirs.member(ours.field->name);
    if (named != nullptr && !shows_through) return *named;
    std::vector<Member> placed;
    gather_at(ours, theirs, 0, shows_through, placed);
    const Type& type = ours.field->type;
    const auto likeness = [&](const Member& each) {
      const Type& other = each.field->type;
      const bool is_namesake = each.field->name == ours.field->name;
      return std::tuple(is_namesake && is_number(type) == is_number(other), is_namesake,
                        (type.kind == TypeKind::structure) == (other.kind == TypeKind::structure),
                        is_address(type) == is_address(other), type.scalar == other.scalar,
                        type.size() == other.size());
    };
    const auto best = std::ranges::max_element(placed, {}, likeness);
    const bool is_found =
        best != placed.end() && (named == nullptr || best->field->name == ours.field->name);
    if (is_found) return *best;
    return named != nullptr ? std::optional(*named) : std::nullopt;
  }

  static std::string place_of(const Member& member) {
    const Field& field = *member.field;
    if (!field.bits) return text("at byte {}", member.offset);
    return text("{} at bit {}", counted(*field.bits, "bit"),
                (member.offset * 8) + field.bit_offset);
  }

  void compare_layouts(const StructPair& pair) {
    const auto& [ours, theirs, use] = pair;
    const bool is_own = ours->manifest == &manifest_;
    const auto extent = [](const Struct& each) {
      return text("{} aligned to {}", counted(each.size, "byte"), each.alignment);
    };
    if (extent(*ours) != extent(*theirs)) {
      report({text("`{}`", ours->name), is_own ? ours->span : use}, "is " + extent(*ours),
             text("`{}` is {}", theirs->name, extent(*theirs)));
    }
    for (const Member& member : ours->members) {
      const Field& field = *member.field;
      const Subject subject{text("`{}`: field `{}`", ours->name, field.name),
                            member.holder->manifest == &manifest_ ? field.span : use};
      const bool is_filler = field.type.kind == TypeKind::array && field.type.element->is_byte();
      if (is_filler && theirs->member(field.name) == nullptr) continue;
      const auto other = counterpart(member, member.holder != ours, *theirs);
      if (!other) {
        report(subject, "is " + place_of(member), text("`{}` has no field there", theirs->name));
      } else if (place_of(member) != place_of(*other)) {
        report(subject, "is " + place_of(member), place_of(*other));
      } else {
        compare_values(field.type, other->field->type, subject);
      }
    }
  }

  const Manifest& manifest_;
  const Header& header_;
  Diagnostics& diagnostics_;
  std::set<std::pair<const void*, const void*>> paired_;
  std::deque<StructPair> pending_;
  std::size_t compared_ = 0;
};

}  // namespace

std::size_t compare_with_header(const Manifest& manifest, const Header& header,
                                Diagnostics& diagnostics) {
  return Comparison(manifest, header, diagnostics).run();
}

}  // namespace isthmus
