// Checks a struct's fields, lays it out, and lists the members that scripts see.
#include <algorithm>
#include <bit>
#include <unordered_set>

#include "model/layout.hpp"
#include "model/validation/context.hpp"

namespace isthmus::validation {
namespace {

/// A struct's own fields. Few structs name one, so they are indexed on first use.
class Siblings {
 public:
  explicit Siblings(const Struct& holder) : structure(holder) {}

  /// Null unless `expression` is just the name of one of them.
  const Field* named_by(const Expression* expression) {
    if (expression == nullptr || expression->kind != ExpressionKind::name) return nullptr;
    if (by_name_.empty()) {
      for (const Field& field : structure.fields) by_name_.emplace(field.name, &field);
    }
    const auto found = by_name_.find(expression->name);
    return found == by_name_.end() ? nullptr : found->second;
  }

  const Struct& structure;

 private:
  std::unordered_map<std::string_view, const Field*> by_name_;
};

void check_bit_field(Context& context, Field& field) {
  const auto bits = constant_count(context, *field.width);
  if (!bits || is_faulty(field.type)) return;
  if (field.type.kind != TypeKind::scalar || is_real(field.type.scalar)) {
    context.error(field.type.span,
                  text("a bit-field is an integer or a bool, not `{}`", spell(field.type)));
  } else if (const std::uint32_t widest = bits_of(field.type.scalar); *bits > widest) {
    context.error(
        field.width->span,
        text("`{}` cannot have {} bits: `{}` has {}", field.name, *bits, spell(field.type), widest),
        "use fewer bits, or a wider type");
  } else if (*bits == 0 && !field.is_hidden()) {
    context.error(field.width->span, text("`{}` cannot have 0 bits", field.name),
                  "a field that only ends the run of bits is named `_`");
  } else {
    field.bits = static_cast<std::uint32_t>(*bits);
  }
}

void resolve_field(Context& context, Siblings& siblings, Field& field) {
  Type& type = field.type;
  if (is_hosts_own(field.name))
    context.error(field.span, text("hosts keep the name `{}` for themselves", field.name),
                  "rename it");
  if (type.kind == TypeKind::buffer && siblings.named_by(type.length) != nullptr) {
    context.error(
        type.span, "an inline array has a constant length",
        text("for a pointer, write `ref {0}` or `mut {0}`; a flexible array member is `[T; 0]`",
             spell(type)));
    type.kind = TypeKind::named;
    return;
  }
  resolve(context, type, Position::in_place);
  if (complete(context, type)) check_storable(context, type, "a field");
  if (field.width != nullptr) check_bit_field(context, field);
  if (field.is_const && (type.kind == TypeKind::structure ||
                         (type.kind == TypeKind::array && !type.is_character_array()))) {
    context.error(field.span, "a struct or an array cannot be `const` as a whole",
                  "mark its fields, or hide it as `_`");
  }
}

void bind_sibling(Context& context, Siblings& siblings, Expression& name) {
  const Struct& structure = siblings.structure;
  const Field* sibling = siblings.named_by(&name);
  if (sibling == nullptr || sibling->is_hidden() || structure.is_union ||
      !(sibling->type.is_integer() || is_faulty(sibling->type)) || sibling->width != nullptr) {
    context.error(name.span, text("`{}` is not an integer field of this struct", spell(name)),
                  "name the field that holds the count; a bit-field or a union's cannot");
    return;
  }
  name.kind = ExpressionKind::sibling;
  name.sort = Sort::integer;
  name.index = static_cast<std::uint32_t>(sibling - structure.fields.data());
}

void bind_bounds(Context& context, Siblings& siblings, Type& type) {
  if (!type.is_sequence()) return;
  if (type.position == nullptr && siblings.named_by(type.length) == nullptr) {
    return bind_length(context, type, Scope{});
  }
  bind_sibling(context, siblings, *type.length);
  if (type.position != nullptr) bind_sibling(context, siblings, *type.position);
}

void bind_alignment(Context& context, Struct& structure) {
  if (structure.align == nullptr) return;
  const auto alignment = constant_count(context, *structure.align);
  if (!alignment) return;
  if (!std::has_single_bit(*alignment) || *alignment > limits::alignment) {
    context.error(structure.align->span, text("{} is not a possible alignment", *alignment),
                  text("use a power of two, up to {}", limits::alignment));
    return;
  }
  structure.requested_alignment = static_cast<std::uint32_t>(*alignment);
}

/// False if the struct is past a limit.
bool summarize(Context& context, Struct& structure) {
  for (const Field& field : structure.fields) {
    const Type* inner = &field.type;
    while (inner->kind == TypeKind::array) inner = inner->element;
    structure.field_count += 1;
    if (inner->kind == TypeKind::structure) structure.field_count += inner->structure->field_count;
    structure.plain &= field.type.is_plain();
    structure.pins |= field.type.pins();
    structure.type.depth = std::max<std::uint16_t>(structure.type.depth, field.type.depth + 1);
  }
  if (structure.type.depth > limits::nesting) {
    context.error(structure.span,
                  text("structs nest deeper than the limit of {}", limits::nesting));
    context.is_too_deep = true;
    structure.type.depth = 0;
  }
  if (structure.field_count <= limits::fields) return true;
  context.error(structure.span, text("`{}` holds more than the limit of {} fields", structure.name,
                                     limits::fields));
  structure.field_count = 0;
  return false;
}

void list_members(Context& context, Struct& structure) {
  std::unordered_map<std::string_view, std::size_t> positions;
  std::unordered_set<const Field*> bounds;
  for (const Field& field : structure.fields) {
    for (const Expression* bound : {field.type.length, field.type.position}) {
      if (bound != nullptr && bound->kind == ExpressionKind::sibling) {
        bounds.insert(&structure.fields[bound->index]);
      }
    }
  }
  const auto add = [&](const Field& own, Member member) {
    if (!positions.emplace(member.field->name, structure.members.size()).second) {
      return context.error(
          own.span, text("`{}` has two fields named `{}`", structure.name, member.field->name),
          "rename one, or hide it as `_`");
    }
    member.offset += own.offset;
    member.in_union |= structure.is_union;
    structure.members.push_back(member);
  };
  for (const Field& field : structure.fields) {
    if (!field.is_hidden()) {
      add(field, {.field = &field,
                  .holder = &structure,
                  .offset = 0,
                  .bounds_buffer = bounds.contains(&field)});
    } else if (field.type.kind == TypeKind::structure) {
      for (const Member& inner : field.type.structure->members) add(field, inner);
    }
  }
  constexpr std::size_t most_searched = 12;
  if (positions.size() > most_searched) structure.positions = std::move(positions);
}

void define_struct(Context& context, Struct& structure) {
  Siblings siblings(structure);
  for (Field& field : structure.fields) resolve_field(context, siblings, field);
  for (Field& field : structure.fields) bind_bounds(context, siblings, field.type);
  bind_alignment(context, structure);
  if (!summarize(context, structure)) return;
  lay_out(context.manifest.target, structure);
  if (structure.size > limits::struct_size) {
    context.error(structure.span, text("the size of `{}` overflows the limit of {} bytes",
                                       structure.name, limits::struct_size));
    structure.size = structure.alignment;
  }
  list_members(context, structure);
}

}  // namespace

bool define(Context& context, Struct& structure, Span use) {
  return context.define(structure, use, [&] { define_struct(context, structure); });
}

}  // namespace isthmus::validation
