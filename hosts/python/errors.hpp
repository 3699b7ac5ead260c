// The engine's errors as Python exceptions.
#pragma once

#include "python/ref.hpp"

#include "support/result.hpp"

namespace isthmus::python {

[[nodiscard]] bool add_error_classes(PyObject* module);

/// Gives null, for the caller to return.
[[gnu::cold]] PyObject* set_error(const Error& error);

/// A LinkError that is also an AttributeError, so that `help` and its kind pass over it.
[[gnu::cold]] PyObject* set_missing_variable(const Error& error);

}  // namespace isthmus::python
