// The extension's entry point, and the functions of `isthmus` and `isthmus.unsafe`.
#include <array>

#include "load_options.hpp"
#include "python/bulk.hpp"
#include "python/classes.hpp"
#include "python/functions.hpp"
#include "python/host.hpp"
#include "python/library.hpp"
#include "python/pickling.hpp"
#include "python/types.hpp"
#include "readers/read.hpp"

namespace isthmus::python {
namespace {

template <std::size_t count, typename... Outputs>
bool parse(PyObject* arguments, PyObject* keywords, const char* format,
           const std::array<const char*, count>& names, Outputs... outputs) {
  std::array<char*, count + 1> ended{};
  std::ranges::transform(names, ended.begin(),
                         [](const char* name) { return const_cast<char*>(name); });
  return PyArg_ParseTupleAndKeywords(arguments, keywords, format, ended.data(), outputs...) != 0;
}

/// Runs `work(marshaller, library, type)` for the type that a script named.
template <typename Work>
PyObject* with_type(PyObject* named, const char* function, const Work& work) {
  return marshal([&](Marshaller& marshaller) -> PyObject* {
    Library* library = nullptr;
    const Type* type = type_from(named, function, library);
    return type != nullptr ? work(marshaller, library, *type).release() : nullptr;
  });
}

PyObject* load(PyObject* /*module*/, PyObject* arguments, PyObject* keywords) {
  PyObject* converted = nullptr;
  const Ref options(keywords != nullptr ? PyDict_Copy(keywords) : PyDict_New());
  const Ref own(PyDict_New());
  if (options == nullptr || own == nullptr) return nullptr;
  if (PyObject* named = PyDict_GetItemString(options, "path");
      named != nullptr &&
      (PyDict_SetItemString(own, "path", named) < 0 || PyDict_DelItemString(options, "path") < 0)) {
    return nullptr;
  }
  if (!parse(arguments, own, "O&:load", std::array{"path"}, PyUnicode_FSConverter, &converted))
    return nullptr;
  const Ref path(converted);
  return guarded([&]() -> PyObject* {
    Host host;
    Scratch scratch;
    const char* name = PyBytes_AS_STRING(path.get());
    const auto* chosen = LoadOptions(host, scratch).read(name, options);
    return chosen != nullptr ? new_library(read_manifest(name, Target::host(), *chosen)) : nullptr;
  });
}

PyObject* declare(PyObject* /*module*/, PyObject* arguments, PyObject* keywords) {
  const char* source = nullptr;
  Py_ssize_t size = 0;
  if (!parse(arguments, keywords, "s#:declare", std::array{"text"}, &source, &size)) return nullptr;
  return guarded(
      [&] { return new_library(read_declarations({source, static_cast<std::size_t>(size)})); });
}

PyObject* buffer(PyObject* /*module*/, PyObject* arguments, PyObject* keywords) {
  PyObject* element = nullptr;
  PyObject* contents = nullptr;
  if (!parse(arguments, keywords, "OO:buffer", std::array{"type", "contents"}, &element, &contents))
    return nullptr;
  return with_type(element, "buffer",
                   [&](Marshaller& marshaller, Library* library, const Type& type) {
                     return marshaller.make_buffer(library, type, contents);
                   });
}

PyObject* size_in_c(PyObject* /*module*/, PyObject* subject) {
  if (is_instance(subject)) return PyLong_FromSize_t(instance_of(subject).object.size());
  return with_type(subject, "sizeof",
                   [](Marshaller& /*marshaller*/, Library* /*library*/, const Type& type) {
                     return Host::make_unsigned(type.size());
                   });
}

PyObject* pin_function(PyObject* /*module*/, PyObject* function) {
  if (!Host::is_function(function))
    return PyErr_Format(PyExc_TypeError, "pin: expected a function, got %s",
                        Py_TYPE(function)->tp_name);
  return guarded([&] {
    runtime().pinned_functions.exchange(reinterpret_cast<std::uintptr_t>(function),
                                        Ref::share(function));
    return Py_NewRef(function);
  });
}

PyObject* unsafe_address(PyObject* /*module*/, PyObject* value) {
  return marshal(
      [&](Marshaller& marshaller) { return marshaller.unsafe_address(value).release(); });
}

PyObject* unsafe_pointer(PyObject* /*module*/, PyObject* arguments, PyObject* keywords) {
  PyObject* address = nullptr;
  PyObject* offset = Py_None;
  if (!parse(arguments, keywords, "O|O:pointer", std::array{"address", "offset"}, &address,
             &offset))
    return nullptr;
  return marshal(
      [&](Marshaller& marshaller) { return marshaller.unsafe_pointer(address, offset).release(); });
}

template <bool is_view>
PyObject* unsafe_look(PyObject* /*module*/, PyObject* arguments, PyObject* keywords) {
  PyObject* address = nullptr;
  PyObject* named = nullptr;
  PyObject* number = Py_None;
  if (!parse(arguments, keywords, is_view ? "OO|O:view" : "OO|O:read",
             std::array{"address", "type", is_view ? "count" : "offset"}, &address, &named,
             &number)) {
    return nullptr;
  }
  return with_type(named, is_view ? "unsafe.view" : "unsafe.read",
                   [&](Marshaller& marshaller, Library* library, const Type& type) {
                     return is_view ? marshaller.unsafe_view(address, library, type, number)
                                    : marshaller.unsafe_read(address, library, type, number);
                   });
}

PyObject* unsafe_write(PyObject* /*module*/, PyObject* arguments, PyObject* keywords) {
  PyObject* address = nullptr;
  PyObject* named = nullptr;
  PyObject* value = nullptr;
  PyObject* offset = Py_None;
  if (!parse(arguments, keywords, "OOO|O:write", std::array{"address", "type", "value", "offset"},
             &address, &named, &value, &offset)) {
    return nullptr;
  }
  return with_type(
      named, "unsafe.write", [&](Marshaller& marshaller, Library* library, const Type& type) {
        return marshaller.unsafe_write(address, library, type, value, offset) ? Host::make_null()
                                                                              : Ref();
      });
}

template <bool is_text>
PyObject* unsafe_bytes(PyObject* /*module*/, PyObject* arguments, PyObject* keywords) {
  PyObject* address = nullptr;
  PyObject* count = Py_None;
  if (!parse(arguments, keywords, is_text ? "O|O:string" : "O|O:bytes",
             std::array{"address", "count"}, &address, &count))
    return nullptr;
  return marshal([&](Marshaller& marshaller) {
    return marshaller.unsafe_bytes(address, count, is_text).release();
  });
}

constexpr int with_keywords = METH_VARARGS | METH_KEYWORDS;

auto module_functions = std::to_array<PyMethodDef>({
    {"load", as_method(load), with_keywords,
     "load(path, **options)\n--\n\nLinks the library that a `.ffi` file describes. A bare name, "
     "such as \"zlib\", is a\n"
     "ready-made one. The attributes are its functions, constants and types.\n"
     "A C header is imported, with options such as `link`, `include` and `pkg_config`."},
    {"declare", as_method(declare), with_keywords,
     "declare(text)\n--\n\nLike `load`, from the text of a `.ffi` file."},
    {"buffer", as_method(buffer), with_keywords,
     "buffer(type, contents)\n--\n\nA writable buffer of a declared type, or of one named as in "
     "\"u8\" or \"c_int\".\n"
     "`contents` is a count of zeroed elements, or a list or a buffer to copy."},
    {"map", as_method(map_function), METH_FASTCALL | METH_KEYWORDS,
     "map(function, /, *arguments, out=None, threads=None)\n--\n\nCalls a function of scalars or "
     "structs for each element of the arguments that are\n"
     "arrays, in one native loop. Gives an array for each result, or fills `out`."},
    {"sizeof", size_in_c, METH_O,
     "sizeof(subject, /)\n--\n\nThe bytes that a type, a struct or a buffer takes in C."},
    {"pin", pin_function, METH_O,
     "pin(function, /)\n--\n\nKeeps a function for good, so that C may too, whatever it captures. "
     "Gives it back."},
    {"address", unsafe_address, METH_O, "address(value, /)\n--\n\nIts address, as an integer."},
    {"pointer", as_method(unsafe_pointer), with_keywords,
     "pointer(address, offset=None)\n--\n\nThe `Ptr` that is `offset` bytes past an address."},
    {"read", as_method(unsafe_look<false>), with_keywords,
     "read(address, type, offset=None)\n--\n\nA copy of the value that is `offset` bytes past an "
     "address."},
    {"write", as_method(unsafe_write), with_keywords,
     "write(address, type, value, offset=None)\n--\n\nStores a value `offset` bytes past an "
     "address."},
    {"view", as_method(unsafe_look<true>), with_keywords,
     "view(address, type, count=None)\n--\n\nThe memory itself, as one struct or as a buffer of "
     "`count` elements."},
    {"bytes", as_method(unsafe_bytes<false>), with_keywords,
     "bytes(address, count=None)\n--\n\nA copy of `count` bytes, or of those before the first "
     "NUL."},
    {"string", as_method(unsafe_bytes<true>), with_keywords,
     "string(address, count=None)\n--\n\nLike `bytes`, as UTF-8 text."},
    {},
});

PyModuleDef module_definition{.m_base = PyModuleDef_HEAD_INIT,
                              .m_name = "isthmus._isthmus",
                              .m_size = 0,  // Each import then comes to `import_module`.
                              .m_methods = module_functions.data()};

PyObject* create_module() {
  long next = -1;
  for (PyObject*& small : small_ints) small = PyLong_FromLong(next++);
  Ref module(PyModule_Create(&module_definition));
  const bool is_ready = module != nullptr && PythonRuntime::start() && add_error_classes(module) &&
                        add_pointer_type(module) && add_buffer_type(module) &&
                        add_base_classes(module) && add_type_type(module) && make_binding_type() &&
                        make_guard_type() && make_variable_type() && add_pickling(module) &&
                        PyModule_AddStringConstant(module, "__version__", ISTHMUS_VERSION) == 0;
  return is_ready ? module.release() : nullptr;
}

/// The runtime and the types are the process's, and callbacks enter the main interpreter.
PyObject* import_module() {
  static PyObject* module = nullptr;
  if (PyInterpreterState_Get() != PyInterpreterState_Main())
    return PyErr_Format(PyExc_ImportError, "isthmus works only in the main interpreter");
  if (the_runtime != nullptr && runtime().has_ended)
    return PyErr_Format(PyExc_ImportError, "isthmus cannot be used again after Python has ended");
  if (module == nullptr) module = create_module();
  return Py_XNewRef(module);
}

}  // namespace
}  // namespace isthmus::python

PyMODINIT_FUNC PyInit__isthmus() {
  return isthmus::python::guarded(isthmus::python::import_module);
}
