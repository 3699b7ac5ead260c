// A function as the machine sees it, and the packed record that carries its arguments.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "model/scalar.hpp"
#include "model/type.hpp"

namespace isthmus {

/// A scalar, a pointer, or a struct by value.
struct AbiType {
  Scalar scalar = Scalar::pointer;
  const Struct* structure = nullptr;  ///< If set, `scalar` means nothing.

  [[nodiscard]] std::uint32_t size() const {
    return structure != nullptr ? static_cast<std::uint32_t>(structure->size) : size_of(scalar);
  }
  [[nodiscard]] std::uint32_t alignment() const {
    return structure != nullptr ? structure->alignment : size_of(scalar);
  }
};

/// In the record the parameters lie end to end, unaligned, each in its declared type: C's
/// promotions of variadic arguments happen on the way out of it.
struct Signature {
  std::vector<AbiType> parameters;
  std::optional<AbiType> result;
  std::optional<std::uint32_t> variadic_from;  ///< How many parameters come before `...`.

  [[nodiscard]] std::uint32_t record_size() const;
};

}  // namespace isthmus
