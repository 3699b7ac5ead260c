// A Python class for each struct and each handle, made when it is first needed.
#pragma once

#include "python/ref.hpp"

#include "marshal/library.hpp"

namespace isthmus::python {

/// `type` is empty after a failure. It keeps `library`, the one that declares it, alive.
struct Class {
  Ref type;
  Library* library = nullptr;
};

[[nodiscard]] bool add_base_classes(PyObject* module);

[[nodiscard]] Class class_of(Library& library, const Struct& structure);
[[nodiscard]] Class class_of(Library& library, const Handle& handle);

/// Gives a handle's class the methods that `library` adds to it.
[[nodiscard]] bool add_methods(Library& library, const Handle& handle);

/// The type that one of these classes stands for; null for any other object.
[[nodiscard]] const Type* type_of_class(PyObject* candidate, Library*& library);

}  // namespace isthmus::python
