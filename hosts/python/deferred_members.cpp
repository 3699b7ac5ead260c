#include "python/deferred_members.hpp"

#include <algorithm>
#include <array>

#include "model/absent.hpp"
#include "python/functions.hpp"
#include "python/library.hpp"
#include "python/manifests.hpp"
#include "support/python_names.hpp"

namespace isthmus::python {
namespace {

/// Finding one member takes a search of them all, so past this many it is cheaper to make the rest.
constexpr int most_single_members = 32;

struct Deferred {
  std::shared_ptr<Library> library;
  Ref weak_module;  ///< The module owns this.
  int singles = 0;
  bool is_whole = false;
};

/// The `self` of both hooks.
struct DeferredValue {
  PyObject base;
  Deferred deferred;
};

Deferred& deferred_of(PyObject* self) { return reinterpret_cast<DeferredValue*>(self)->deferred; }

void destroy_deferred(PyObject* self) {
  std::destroy_at(&deferred_of(self));
  free_instance(self);
}

/// cloudpickle copies a module's dictionary, and a builtin pickles as an attribute of its `self`.
/// So this pickles as the library, and each hook is named for the method of a module that can stand
/// in.
PyObject* reduce_deferred(PyObject* self, PyObject* protocol) {
  const Ref manifest = guarded([&] { return manifest_value(*deferred_of(self).library); });
  return manifest != nullptr ? PyObject_CallMethod(manifest, "reduce_library", "(O)", protocol)
                             : nullptr;
}

Ref new_deferred(Library& library, PyObject* module) {
  static std::array methods{PyMethodDef{"__reduce_ex__", reduce_deferred, METH_O}, PyMethodDef{}};
  static PyTypeObject* type = nullptr;
  if (type == nullptr) {
    type = make_type("isthmus._isthmus._Deferred", sizeof(DeferredValue), 0,
                     {slot(Py_tp_dealloc, destroy_deferred), slot(Py_tp_methods, methods.data())});
  }
  Ref weak_module(type != nullptr ? PyWeakref_NewRef(module, nullptr) : nullptr);
  DeferredValue* made = weak_module != nullptr ? PyObject_New(DeferredValue, type) : nullptr;
  if (made == nullptr) return {};
  new (&made->deferred) Deferred{library.shared_from_this(), std::move(weak_module)};
  return Ref(as_object(made));
}

Ref module_of(const Deferred& deferred) {
  Ref module(PyObject_CallNoArgs(deferred.weak_module));
  if (module != Py_None) return module;
  PyErr_SetString(PyExc_ReferenceError, "the library is gone");
  return {};
}

/// What was made or assigned before stays as it is.
bool make_whole(Deferred& deferred, PyObject* module) {
  if (deferred.is_whole) return true;
  const Ref whole(whole_module_for(*deferred.library));
  const Ref listed(whole != nullptr ? PyObject_Dir(whole) : nullptr);
  const Ref lister(listed != nullptr ? PyObject_GetAttrString(listed, "copy") : nullptr);
  PyObject* contents = PyModule_GetDict(module);
  deferred.is_whole = lister != nullptr &&
                      PyDict_Merge(contents, PyModule_GetDict(whole), 0) == 0 &&
                      PyDict_SetItemString(contents, "__dir__", lister) == 0;
  return deferred.is_whole;
}

/// A function or a constant that has only this name. Otherwise null, which is an error if one is
/// set.
Ref make_single(Library& library, std::string_view name, PyObject* module) {
  if (is_keyword(name) || declared_name(name) != name) return {};
  const Manifest& manifest = library.manifest();
  const auto method = std::ranges::find(manifest.methods, name, &Method::public_name);
  if (method != manifest.methods.end() && !method->is_unsafe) {
    const Ref home(PyModule_GetNameObject(module));
    return home != nullptr ? new_function(library, *method, home) : Ref();
  }
  const auto constant = std::ranges::find(manifest.constants, name, &Constant::public_name);
  if (constant == manifest.constants.end()) return {};
  return Ref(
      marshal([&](Marshaller& marshaller) { return marshaller.constant(*constant).release(); }));
}

PyObject* refuse_member(const Manifest& manifest, std::string_view name) {
  std::string why = explain_absent(manifest, name);
  if (why.empty()) why = text("{} has no `{}`", manifest.name, name);
  return set_error({ErrorKind::attribute, why});
}

PyObject* read_deferred(PyObject* self, PyObject* name) {
  return guarded([&]() -> PyObject* {
    Deferred& deferred = deferred_of(self);
    const Ref module = PyUnicode_AsUTF8(name) != nullptr ? module_of(deferred) : Ref();
    if (module == nullptr) return nullptr;
    PyObject* contents = PyModule_GetDict(module);
    // Once whole, for `mock.patch`: it restores what it did not find in the dictionary by deleting.
    if (deferred.is_whole || deferred.singles++ < most_single_members) {
      const Ref single = make_single(*deferred.library, text_of(name), module);
      if (single != nullptr) return Py_XNewRef(PyDict_SetDefault(contents, name, single));
    }
    if (PyErr_Occurred() != nullptr || !make_whole(deferred, module)) return nullptr;
    PyObject* member = PyDict_GetItemWithError(contents, name);
    if (member != nullptr || PyErr_Occurred() != nullptr) return Py_XNewRef(member);
    return refuse_member(deferred.library->manifest(), text_of(name));
  });
}

PyObject* list_deferred(PyObject* self, PyObject* /*unused*/) {
  return guarded([&]() -> PyObject* {
    Deferred& deferred = deferred_of(self);
    const Ref module = module_of(deferred);
    return module != nullptr && make_whole(deferred, module) ? PyObject_Dir(module) : nullptr;
  });
}

}  // namespace

bool defer_members(Library& library, PyObject* module) {
  static PyMethodDef reader{"__getattribute__", read_deferred, METH_O};
  static PyMethodDef lister{"__dir__", list_deferred, METH_NOARGS};
  const Ref self = new_deferred(library, module);
  PyObject* contents = PyModule_GetDict(module);
  const auto add = [&](const char* name, PyMethodDef& hook) {
    const Ref function(PyCFunction_New(&hook, self));
    return function != nullptr && PyDict_SetItemString(contents, name, function) == 0;
  };
  return self != nullptr && add("__getattr__", reader) && add("__dir__", lister) &&
         PyDict_DelItemString(contents, "__all__") == 0;
}

}  // namespace isthmus::python
