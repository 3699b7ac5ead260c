// The engine's errors as Python exceptions.
#pragma once

#include "python/ref.hpp"

#include "support/result.hpp"

namespace isthmus::python {

[[nodiscard]] bool add_error_classes(PyObject* module);

/// Gives null, for the caller to return.
[[gnu::cold]] PyObject* set_error(const Error& error);

}  // namespace isthmus::python
