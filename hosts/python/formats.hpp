// The buffer protocol's format strings (PEP 3118), in both directions.
#pragma once

#include "python/ref.hpp"

#include <optional>
#include <string>

#include "model/type.hpp"

namespace isthmus::python {

/// Nothing unless each item is one scalar in this machine's byte order.
[[nodiscard]] std::optional<Scalar> scalar_of(const Py_buffer& buffer);

/// Whether the buffer's items, or its innermost dimensions, are this struct or array.
[[nodiscard]] bool has_layout(const Py_buffer& buffer, const Type& element);

/// What cannot be described, such as a union, is given as raw bytes.
[[nodiscard]] std::string format_of(const Type& element);

}  // namespace isthmus::python
