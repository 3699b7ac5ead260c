#include "python/types.hpp"

#include <array>

#include "model/spelling.hpp"
#include "python/classes.hpp"
#include "python/host.hpp"
#include "python/pickling.hpp"
#include "support/python_names.hpp"

namespace isthmus::python {
namespace {

struct TypeValue {
  PyObject base;
  std::shared_ptr<Library> library;
  NamedType named;
};

PyTypeObject* type_type = nullptr;

TypeValue& type_value(PyObject* self) { return *reinterpret_cast<TypeValue*>(self); }

std::span<Constant* const> members_of(PyObject* self) {
  const Enum* enumeration = type_value(self).named.type->enumeration;
  return enumeration != nullptr ? enumeration->members : std::span<Constant* const>();
}

void destroy_type_value(PyObject* self) {
  std::destroy_at(&type_value(self).library);
  free_instance(self);
}

PyObject* show_type(PyObject* self) {
  const auto [declaration, type] = type_value(self).named;
  return guarded([&] {
    return to_str(text("<type {} = {}>", declaration->public_name, spell(*type))).release();
  });
}

PyObject* convert_value(PyObject* self, PyObject* arguments, PyObject* keywords) {
  const TypeValue& type = type_value(self);
  if (PyTuple_GET_SIZE(arguments) != 1 || (keywords != nullptr && PyDict_GET_SIZE(keywords) > 0)) {
    return PyErr_Format(PyExc_TypeError, "%s takes one value",
                        type.named.declaration->public_name.c_str());
  }
  return marshal([&](Marshaller& marshaller) {
    return marshaller.convert(type.library.get(), *type.named.type, PyTuple_GET_ITEM(arguments, 0))
        .release();
  });
}

PyObject* get_type_attribute(PyObject* self, PyObject* name) {
  for (const std::string_view wanted : {text_of(name), declared_name(text_of(name))}) {
    for (const Constant* member : members_of(self)) {
      if (member->public_name != wanted) continue;
      return marshal(
          [&](Marshaller& marshaller) { return marshaller.constant(*member).release(); });
    }
  }
  return PyObject_GenericGetAttr(self, name);
}

PyObject* list_members(PyObject* self, PyObject* /*unused*/) {
  Ref names(PyList_New(0));
  for (const Constant* member : members_of(self)) {
    const Ref name = to_str(member->public_name);
    if (names == nullptr || name == nullptr || PyList_Append(names, name) < 0) return nullptr;
  }
  return names.release();
}

PyObject* reduce_type_value(PyObject* self, PyObject* /*unused*/) {
  return reduce_type(*type_value(self).library, *type_value(self).named.declaration);
}

}  // namespace

PyTypeObject* make_type(const char* name, std::size_t size, unsigned long flags,
                        std::initializer_list<PyType_Slot> slots, PyTypeObject* base) {
  std::vector<PyType_Slot> ended(slots);
  ended.emplace_back();
  flags |= Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION;
  PyType_Spec spec{name, static_cast<int>(size), 0, static_cast<unsigned>(flags), ended.data()};
  return reinterpret_cast<PyTypeObject*>(PyType_FromSpecWithBases(&spec, as_object(base)));
}

bool add_type_type(PyObject* module) {
  static std::array methods{PyMethodDef{"__dir__", list_members, METH_NOARGS},
                            PyMethodDef{"__reduce__", reduce_type_value, METH_NOARGS},
                            PyMethodDef{}};
  type_type =
      make_type("isthmus.Type", sizeof(TypeValue), 0,
                {slot(Py_tp_doc, "An alias, an enum or a status. Calling it checks a value."),
                 slot(Py_tp_dealloc, destroy_type_value), slot(Py_tp_repr, show_type),
                 slot(Py_tp_call, convert_value), slot(Py_tp_getattro, get_type_attribute),
                 slot(Py_tp_methods, methods.data())});
  return type_type != nullptr && PyModule_AddType(module, type_type) == 0;
}

Ref value_of_type(Library& library, const NamedType& named) {
  const Type& type = *named.type;
  if (type.kind == TypeKind::structure) return class_of(library, *type.structure).type;
  if (type.kind == TypeKind::handle) return class_of(library, *type.handle).type;
  TypeValue* made = PyObject_New(TypeValue, type_type);
  if (made == nullptr) return {};
  new (&made->library) std::shared_ptr<Library>(library.shared_from_this());
  made->named = named;
  return Ref(as_object(made));
}

const Type* Host::type_of(Value value) {
  Library* library = nullptr;
  if (value == as_object(pointer_type)) return built_in_type("Ptr");
  return Py_TYPE(value) == type_type ? type_value(value).named.type : type_of_class(value, library);
}

const Type* type_from(PyObject* value, const char* function, Library*& library) {
  library = nullptr;
  if (Py_TYPE(value) == type_type) {
    library = type_value(value).library.get();
    return type_value(value).named.type;
  }
  if (const Type* declared = type_of_class(value, library)) return declared;
  const std::string_view name = value == as_object(pointer_type) ? "Ptr" : text_of(value);
  const Type* built_in = built_in_type(name);
  if (built_in == nullptr) set_error(unknown_type(function, name, Host::describe(value)));
  return built_in;
}

}  // namespace isthmus::python
