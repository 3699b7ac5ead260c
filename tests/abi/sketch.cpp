#include "abi/sketch.hpp"

#include <utility>

#include "model/layout.hpp"

namespace isthmus::sketch {

Sketch structure(std::vector<Sketch> fields) {
  Sketch made;
  made.kind = TypeKind::structure;
  made.parts = std::move(fields);
  return made;
}

Sketch union_of(std::vector<Sketch> fields) {
  Sketch made = structure(std::move(fields));
  made.is_union = true;
  return made;
}

Sketch array(Sketch element, std::uint32_t length) {
  Sketch made;
  made.kind = TypeKind::array;
  made.parts.push_back(std::move(element));
  made.length = length;
  return made;
}

Sketch bits(Scalar scalar, std::uint32_t width) {
  Sketch made(scalar);
  made.bits = width;
  made.unnamed = width == 0;
  return made;
}

Sketch packed(Sketch type) {
  type.packed = true;
  return type;
}

Sketch aligned(std::uint32_t alignment, Sketch type) {
  type.alignment = alignment;
  return type;
}

Sketch unnamed(Sketch field) {
  field.unnamed = true;
  return field;
}

Type Types::type(const Sketch& sketch) {
  Type made{.kind = sketch.kind, .scalar = sketch.scalar};
  if (sketch.kind == TypeKind::array) {
    made.element = &elements_.emplace_back(type(sketch.parts.front()));
    made.fixed_length = sketch.length;
  } else if (sketch.kind == TypeKind::structure) {
    Struct& built = structs_.emplace_back();
    built.name = "Sketch";
    built.is_union = sketch.is_union;
    built.packed = sketch.packed;
    built.requested_alignment = sketch.alignment;
    for (const Sketch& part : sketch.parts) {
      Field& field = built.fields.emplace_back();
      field.name = part.unnamed ? "_" : "field";
      field.type = type(part);
      field.bits = part.bits;
    }
    lay_out(target_, built);
    made.structure = &built;
  }
  return made;
}

AbiType Types::abi_type(const Sketch& sketch) { return {sketch.scalar, type(sketch).structure}; }

Signature Types::signature(const Function& function) {
  Signature made{.variadic_from = function.variadic_from};
  for (const Sketch& parameter : function.parameters) {
    made.parameters.push_back(abi_type(parameter));
  }
  if (function.result) made.result = abi_type(*function.result);
  return made;
}

}  // namespace isthmus::sketch
