// C types and signatures as plain values, which tests can write, copy and cut down.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "model/signature.hpp"
#include "model/target.hpp"

namespace isthmus::sketch {

/// A type, with the traits that it has as a field.
struct Sketch {
  Sketch(Scalar held = Scalar::i32) : scalar(held) {}  // NOLINT(*-explicit-*): lists read as C.

  TypeKind kind = TypeKind::scalar;  ///< Or `array`, or `structure`.
  Scalar scalar;
  std::vector<Sketch> parts;  ///< The fields, or the one element type.
  std::uint32_t length = 0;
  bool is_union = false;
  bool packed = false;
  std::uint32_t alignment = 0;
  std::optional<std::uint32_t> bits;
  bool unnamed = false;
};

Sketch structure(std::vector<Sketch> fields);
Sketch union_of(std::vector<Sketch> fields);
Sketch array(Sketch element, std::uint32_t length);
Sketch bits(Scalar scalar, std::uint32_t width);
Sketch packed(Sketch type);
Sketch aligned(std::uint32_t alignment, Sketch type);
Sketch unnamed(Sketch field);

struct Function {
  std::vector<Sketch> parameters;
  std::optional<Sketch> result;
  std::optional<std::uint32_t> variadic_from;
};

/// Turns sketches into the model's types, and owns those.
class Types {
 public:
  explicit Types(const Target& target) : target_(target) {}

  Type type(const Sketch& sketch);
  Signature signature(const Function& function);

 private:
  AbiType abi_type(const Sketch& sketch);

  Target target_;
  std::deque<Type> elements_;
  std::deque<Struct> structs_;
};

}  // namespace isthmus::sketch
