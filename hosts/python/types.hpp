// Declared types as Python values.
#pragma once

#include "python/ref.hpp"

#include "marshal/library.hpp"

namespace isthmus::python {

[[nodiscard]] bool add_type_type(PyObject* module);

/// A struct's or a handle's class, or else an `isthmus.Type`.
[[nodiscard]] Ref value_of_type(Library& library, const NamedType& named);

/// The type that such a value, or a built-in type's name, stands for. Null after a TypeError.
[[nodiscard]] const Type* type_from(PyObject* value, const char* function, Library*& library);

}  // namespace isthmus::python
