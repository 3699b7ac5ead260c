#include "python/library.hpp"

#include <filesystem>

#include "model/absent.hpp"
#include "python/classes.hpp"
#include "python/deferred_members.hpp"
#include "python/functions.hpp"
#include "python/host.hpp"
#include "python/packs.hpp"
#include "python/pickling.hpp"
#include "python/types.hpp"
#include "support/python_names.hpp"

namespace isthmus::python {
namespace {

/// An `extern var`, as a descriptor.
struct VariableValue {
  PyObject base;
  std::shared_ptr<Library> library;
  const Variable* variable;
};

PyTypeObject* variable_type = nullptr;

VariableValue& variable_value(PyObject* self) { return *reinterpret_cast<VariableValue*>(self); }

void destroy_variable(PyObject* self) {
  std::destroy_at(&variable_value(self).library);
  free_instance(self);
}

PyObject* get_variable(PyObject* self, PyObject* module, PyObject* /*type*/) {
  if (module == nullptr) return Py_NewRef(self);
  const VariableValue& own = variable_value(self);
  return marshal([&](Marshaller& marshaller) {
    return marshaller.get_variable(*own.library, *own.variable).release();
  });
}

int set_variable(PyObject* self, PyObject* /*module*/, PyObject* value) {
  const VariableValue& own = variable_value(self);
  if (value == nullptr) {
    PyErr_Format(PyExc_AttributeError, "the variable `%s` cannot be deleted",
                 own.variable->name.c_str());
    return -1;
  }
  return marshal([&](Marshaller& marshaller) {
    return marshaller.set_variable(*own.library, *own.variable, value);
  })
             ? 0
             : -1;
}

Ref new_variable(Library& library, const Variable& variable) {
  VariableValue* made = PyObject_New(VariableValue, variable_type);
  if (made == nullptr) return {};
  new (&made->library) std::shared_ptr<Library>(library.shared_from_this());
  made->variable = &variable;
  return Ref(as_object(made));
}

/// Fills one module. After a failure it does nothing more.
class Namespace {
 public:
  explicit Namespace(const std::string& name)
      : name_(to_str(text("{}.{}", declared_module, name))),
        module_(name_ != nullptr ? PyModule_NewObject(name_) : nullptr) {}

  [[nodiscard]] PyObject* name() const { return name_; }
  [[nodiscard]] bool is_sound() const { return module_ != nullptr; }

  void add(const std::string& name, PyObject* value) {
    if (is_keyword(name)) add(python_name(name), value);
    if (is_sound() && (value == nullptr ||
                       PyDict_SetItemString(PyModule_GetDict(module_), name.c_str(), value) < 0)) {
      module_ = {};
    }
  }

  /// With `__all__`, so that `help` lists everything.
  Ref finish() {
    const Ref all(is_sound() ? PyList_New(0) : nullptr);
    Py_ssize_t position = 0;
    PyObject* key = nullptr;
    while (all != nullptr &&
           PyDict_Next(PyModule_GetDict(module_), &position, &key, nullptr) != 0) {
      const std::string_view name = text_of(key);
      if (!(name.starts_with("__") && name.ends_with("__")) && PyList_Append(all, key) < 0)
        return {};
    }
    add("__all__", all);
    return std::move(module_);
  }

 private:
  Ref name_;
  Ref module_;
};

/// Only a class can hold descriptors, so a library with variables gets one of its own.
bool add_variables(Library& library, PyObject* module) {
  // The variables stay listed, but leave the dictionary, where newer interpreters would look first.
  const Ref listed(PyObject_Dir(module));
  const Ref lister(listed != nullptr ? PyObject_GetAttrString(listed, "copy") : nullptr);
  PyObject* contents = PyModule_GetDict(module);
  if (lister == nullptr || PyDict_SetItemString(contents, "__dir__", lister) < 0) return false;
  const Ref descriptors(PyDict_New());
  for (const Variable& variable : library.manifest().variables) {
    const Ref descriptor = descriptors != nullptr ? new_variable(library, variable) : Ref();
    for (const std::string& name : {variable.public_name, python_name(variable.public_name)}) {
      if (descriptor == nullptr || PyDict_SetItemString(descriptors, name.c_str(), descriptor) < 0)
        return false;
      if (PyDict_DelItemString(contents, name.c_str()) < 0) PyErr_Clear();  // It was not listed.
    }
  }
  const Ref subclass(PyObject_CallFunction(as_object(&PyType_Type), "s(O)O", "module",
                                           &PyModule_Type, descriptors.get()));
  return subclass != nullptr && PyObject_SetAttrString(module, "__class__", subclass) == 0;
}

std::string module_name(const Manifest& manifest) {
  return manifest.name.starts_with('<') ? "declarations"
                                        : std::filesystem::path(manifest.name).stem().string();
}

/// Adds what a module has whether or not its members are made yet.
Ref finish_module(Library& library, Namespace& main) {
  const Manifest& manifest = library.manifest();
  main.add("__doc__", to_str(text("The native library that {} describes.", manifest.name)));
  Ref module = main.finish();
  if (module == nullptr || !make_module_picklable(library, module)) return {};
  if (!manifest.variables.empty() && !add_variables(library, module)) return {};
  for (const auto& [handle, methods] : library.handle_methods()) {
    if (handle->manifest != &manifest && !add_methods(library, *handle)) return {};
  }
  return module;
}

Ref build_module(Library& library, Marshaller& marshaller) {
  const Manifest& manifest = library.manifest();
  const std::string name = module_name(manifest);
  Namespace main(name);
  Namespace types(name + ".types");
  Namespace unsafe(name + ".unsafe");
  for (const NamedType& named : manifest.types) {
    const Ref value = main.is_sound() ? value_of_type(library, named) : Ref();
    types.add(named.declaration->public_name, value);
    main.add(named.declaration->public_name, value);
  }
  for (const Constant& constant : manifest.constants) {
    if (main.is_sound()) main.add(constant.public_name, marshaller.constant(constant));
  }
  for (const Variable& variable : manifest.variables) {
    // Only so that it is listed. `help` reads all that is, and would trip over a missing one.
    if (library.address_of(variable)) main.add(variable.public_name, Py_None);
  }
  bool has_unsafe = false;
  for (const Method& method : manifest.methods) {
    Namespace& home = method.is_unsafe ? unsafe : main;
    if (home.is_sound()) home.add(method.public_name, new_function(library, method, home.name()));
    has_unsafe |= method.is_unsafe;
  }
  main.add("types", types.finish());
  if (has_unsafe) main.add("unsafe", unsafe.finish());
  return finish_module(library, main);
}

}  // namespace

bool make_variable_type() {
  variable_type =
      make_type("isthmus.Variable", sizeof(VariableValue), 0,
                {slot(Py_tp_dealloc, destroy_variable), slot(Py_tp_descr_get, get_variable),
                 slot(Py_tp_descr_set, set_variable)});
  return variable_type != nullptr;
}

PyObject* whole_module_for(Library& library) {
  return marshal(
      [&](Marshaller& marshaller) { return build_module(library, marshaller).release(); });
}

PyObject* module_for(Library& library) {
  // Only there, since a `__getattr__` keeps the interpreter from its quickest lookup of any name.
  if (!is_imported(library.manifest())) return whole_module_for(library);
  Namespace main(module_name(library.manifest()));
  Ref module = finish_module(library, main);
  return module != nullptr && defer_members(library, module) ? module.release() : nullptr;
}

PyObject* new_library(const Result<SharedManifest>& manifest) {
  if (!manifest) return set_error(manifest.error());
  if ((*manifest)->pack) return new_pack(*manifest);
  const auto library = Library::open(runtime(), *manifest);
  return library ? module_for(**library) : set_error(library.error());
}

}  // namespace isthmus::python
