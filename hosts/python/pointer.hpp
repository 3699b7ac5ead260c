// `isthmus.Ptr`: an address that scripts can store, compare and pass, and nothing more.
#pragma once

#include "python/ref.hpp"

namespace isthmus::python {

struct Pointer {
  PyObject base;
  void* address;
};

extern PyTypeObject* pointer_type;

[[nodiscard]] bool add_pointer_type(PyObject* module);

[[nodiscard]] inline Ref new_pointer(void* address) {
  Pointer* pointer = PyObject_New(Pointer, pointer_type);
  if (pointer != nullptr) pointer->address = address;
  return Ref(as_object(pointer));
}

}  // namespace isthmus::python
