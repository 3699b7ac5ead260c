#include "python/host.hpp"

#include "python/formats.hpp"
#include "python/functions.hpp"

namespace isthmus::python {
namespace {

/// Sorts the error that a conversion has just left.
Read read_failure() {
  const bool is_mismatch = PyErr_ExceptionMatches(PyExc_TypeError) != 0;
  if (!is_mismatch && PyErr_ExceptionMatches(PyExc_OverflowError) == 0 &&
      PyErr_ExceptionMatches(PyExc_UnicodeError) == 0) {
    return Read::raised;
  }
  PyErr_Clear();
  return is_mismatch ? Read::mismatch : Read::invalid;
}

class Export {
 public:
  explicit Export(PyObject* value)
      : is_open_(PyObject_GetBuffer(value, &buffer_, PyBUF_RECORDS_RO) == 0) {
    if (!is_open_) PyErr_Clear();
  }
  Export(const Export&) = delete;
  Export& operator=(const Export&) = delete;
  ~Export() {
    if (is_open_) PyBuffer_Release(&buffer_);
  }

  Read view(const Type& element, BufferView& view) const {
    if (!is_open_) return Read::mismatch;
    if (PyBuffer_IsContiguous(&buffer_, 'C') == 0) return Read::invalid;
    view = {.data = static_cast<std::byte*>(buffer_.buf),
            .size = static_cast<std::size_t>(buffer_.len),
            .is_writable = buffer_.readonly == 0,
            .has_layout = element.kind != TypeKind::scalar && has_layout(buffer_, element),
            .scalar = scalar_of(buffer_)};
    return Read::done;
  }

  [[nodiscard]] bool is_one_value() const { return buffer_.ndim == 0; }
  [[nodiscard]] bool holds_numbers() const {
    const std::string_view format = buffer_.format != nullptr ? buffer_.format : "B";
    return format == "e" ||
           (scalar_of(buffer_) && !format.ends_with('s') && !format.ends_with('c'));
  }

  [[nodiscard]] std::string describe() const {
    if (!is_open_) return " that gives no memory";
    if (const auto scalar = scalar_of(buffer_)) return text(" of `{}`", name_of(*scalar));
    // That is how NumPy marks fields that lie where C would not put them.
    const bool is_packed = std::string_view(buffer_.format).find('=') != std::string_view::npos;
    return text(" of format {}, {} bytes each{}", string_literal(buffer_.format), buffer_.itemsize,
                is_packed ? " and unaligned; `align=True` gives a dtype C's offsets" : "");
  }

 private:
  Py_buffer buffer_;
  bool is_open_;
};

/// Keeps a callback in a struct's field alive.
struct Guard {
  PyObject base;
  PyObject* function;
  Callback* callback;
};

PyTypeObject* guard_type = nullptr;

int traverse_guard(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(self));
  Py_VISIT(reinterpret_cast<Guard*>(self)->function);
  return 0;
}

void destroy_guard(PyObject* self) {
  const auto& guard = *reinterpret_cast<Guard*>(self);
  PyObject_GC_UnTrack(self);
  release_callback(*guard.callback);
  Py_DECREF(guard.function);
  free_instance(self);
}

bool is_capture_free(PyObject* function) {
  return PyFunction_GET_CLOSURE(function) == nullptr &&
         PyFunction_GET_DEFAULTS(function) == nullptr &&
         PyFunction_GET_KW_DEFAULTS(function) == nullptr;
}

bool is_top_level(PyObject* function) {
  if (PyFunction_Check(function)) {
    // "<lambda>" and "<locals>" mark the others.
    return text_of(reinterpret_cast<PyFunctionObject*>(function)->func_qualname).find('<') ==
           std::string_view::npos;
  }
  if (!PyCFunction_Check(function)) return false;
  PyObject* self = PyCFunction_GET_SELF(function);
  return self == nullptr || PyModule_Check(self) || is_binding(self);
}

}  // namespace

std::string_view Host::peek_other_text(Value value) {
  if (PyBytes_Check(value))
    return {PyBytes_AS_STRING(value), static_cast<std::size_t>(Py_SIZE(value))};
  return PyUnicode_Check(value) ? text_of(value) : std::string_view();
}

bool Host::peek_other_buffer(Value value, const Type& element, BufferView& view) {
  // A class that a script made could run that script here.
  return !is_instance(value) && !is_handle(value) &&
         PyType_HasFeature(Py_TYPE(value), Py_TPFLAGS_IMMUTABLETYPE) != 0 &&
         Export(value).view(element, view) == Read::done;
}

Read Host::read_integer(Value value, Integer& integer) {
  if (PyIndex_Check(value) == 0) return Read::mismatch;
  const Ref number(PyNumber_Index(value));
  if (number == nullptr) return read_failure();
  if (std::int64_t word = 0; peek_integer(number, word)) {
    integer = Integer::of(word);
    return Read::done;
  }
  const Ref word_bits(PyLong_FromLong(64));
  const Ref upper(PyNumber_Rshift(number, word_bits));
  if (upper == nullptr) return Read::raised;
  int overflow = 0;
  const long signed_upper = PyLong_AsLongAndOverflow(upper, &overflow);
  const unsigned long upper_bits =
      overflow == 0 ? static_cast<unsigned long>(signed_upper) : PyLong_AsUnsignedLong(upper);
  if (PyErr_Occurred() != nullptr) return read_failure();
  integer = {(Uint128{upper_bits} << 64) | PyLong_AsUnsignedLongMask(number),
             overflow == 0 && signed_upper < 0};
  return Read::done;
}

Read Host::read_real(Value value, long double& real) {
  if (PyUnicode_Check(value) || PyBytes_Check(value) || PyComplex_Check(value))
    return Read::mismatch;
  if (!PyFloat_Check(value) && is_buffer(value)) {
    // NumPy's values say what they hold. Its text would convert itself, and its `longdouble` round.
    const Export exported(value);
    BufferView view;
    if (exported.view(byte_type(), view) != Read::done || !exported.holds_numbers())
      return Read::mismatch;
    if (view.scalar && is_real(*view.scalar) && view.size == size_of(*view.scalar) &&
        exported.is_one_value()) {
      real = isthmus::read_real(*view.scalar, view.data);
      return Read::done;
    }
  }
  real = PyFloat_AsDouble(value);
  return real == -1.0 && PyErr_Occurred() != nullptr ? read_failure() : Read::done;
}

Read Host::read_boolean(Value value, bool& truth) {
  if (peek_boolean(value, truth)) return Read::done;
  if (!std::string_view(Py_TYPE(value)->tp_name).starts_with("numpy.bool")) return Read::mismatch;
  truth = PyObject_IsTrue(value) == 1;
  return Read::done;
}

Read Host::read_text(Value value, Scratch& scratch, std::string_view& text) {
  if (PyUnicode_Check(value)) return peek_text(value, text) ? Read::done : Read::invalid;
  Ref path(PyOS_FSPath(value));
  if (path != nullptr && PyUnicode_Check(path.get())) path = Ref(PyUnicode_EncodeFSDefault(path));
  if (path == nullptr) return read_failure();
  hold(scratch, path);
  text = peek_other_text(path);
  return Read::done;
}

Read Host::read_buffer(Value value, const Type& element, Scratch& scratch, BufferView& view) {
  if (PyBytes_CheckExact(value))
    return peek_buffer(value, element, view) ? Read::done : Read::mismatch;
  return is_buffer(value) ? scratch.make<Export>(value).view(element, view) : Read::mismatch;
}

Ref Host::list_item(Value list, std::size_t index) {
  if (index < static_cast<std::size_t>(Py_SIZE(list)))
    return share(PySequence_Fast_ITEMS(list)[index]);
  PyErr_SetString(PyExc_RuntimeError, "the list shrank while it was being converted");
  return {};
}

bool Host::for_each_entry(Value record, FunctionRef<bool(std::string_view, Value)> visit) {
  Py_ssize_t position = 0;
  PyObject* key = nullptr;
  PyObject* value = nullptr;
  while (PyDict_Next(record, &position, &key, &value) != 0) {
    const Ref name(PyUnicode_Check(key) ? Py_NewRef(key)
                                        : PyUnicode_FromFormat("<%s>", Py_TYPE(key)->tp_name));
    if (name == nullptr || !visit(text_of(name), share(value))) return false;
  }
  return true;
}

bool Host::has_only_names(Value record) {
  Py_ssize_t position = 0;
  PyObject* key = nullptr;
  while (PyDict_Next(record, &position, &key, nullptr) != 0) {
    if (!PyUnicode_Check(key) || text_of(key).data() == nullptr) return false;
  }
  return true;
}

bool Host::identify(Value function, Identity& identity) {
  if (PyFunction_Check(function) && is_capture_free(function)) {
    identity = {PyFunction_GET_CODE(function), PyFunction_GET_GLOBALS(function)};
    return true;
  }
  identity = {function};
  return is_top_level(function) ||
         runtime().pinned_functions.find(reinterpret_cast<std::uintptr_t>(function)) != nullptr;
}

std::string Host::describe(Value value) {
  if (value == Py_None) return "None";
  const std::string name = Py_TYPE(value)->tp_name;
  if (PyFloat_CheckExact(value)) return text("the float {}", text_of(Ref(PyObject_Repr(value))));
  const bool is_typed = is_buffer(value) && !PyBytes_Check(value) && !PyByteArray_Check(value) &&
                        PySequence_Check(value) != 0;
  return is_typed ? name + Export(value).describe() : name;
}

Ref Host::make_wide(const Integer& integer) {
  return Ref(PyLong_FromString(integer.to_string().c_str(), nullptr, 10));
}

std::byte* Host::lend_bytes(std::size_t size, Made& bytes) {
  // `bytes(size)` takes longer to call, but its `calloc` zeroes fresh pages for free.
  const bool is_large = size >= 128 * 1024;
  bytes = Ref(is_large ? PyObject_CallFunction(as_object(&PyBytes_Type), "n", size)
                       : PyBytes_FromStringAndSize(nullptr, static_cast<Py_ssize_t>(size)));
  if (bytes == nullptr) return PyErr_Clear(), nullptr;
  auto* memory = reinterpret_cast<std::byte*>(PyBytes_AS_STRING(bytes.get()));
  if (!is_large) zero_small(memory, size);
  return memory;
}

Ref Host::take_bytes(Made& lent, std::size_t length) {
  PyObject* bytes = lent;
  PyBytes_AS_STRING(bytes)[PyBytes_GET_SIZE(bytes)] = '\0';  // C had room for a terminator there.
  if (static_cast<std::size_t>(PyBytes_GET_SIZE(bytes)) == length) return share(bytes);
  // A failed resize frees them, so few are copied instead.
  if (length < 4096) return make_bytes({PyBytes_AS_STRING(bytes), length});
  bytes = lent.release();
  _PyBytes_Resize(&bytes, static_cast<Py_ssize_t>(length));
  return Ref(bytes);
}

Ref Host::make_callable(const Plan& plan, void* address) { return new_callable(plan, address); }

bool make_guard_type() {
  guard_type =
      make_type("isthmus.Callback", sizeof(Guard), Py_TPFLAGS_HAVE_GC,
                {slot(Py_tp_dealloc, destroy_guard), slot(Py_tp_traverse, traverse_guard)});
  return guard_type != nullptr;
}

Ref Host::make_guard(Value function, Callback& callback) {
  Guard* guard = PyObject_GC_New(Guard, guard_type);
  if (guard == nullptr) {
    release_callback(callback);
    return {};
  }
  guard->function = Py_NewRef(function);
  guard->callback = &callback;
  PyObject_GC_Track(guard);
  return Ref(as_object(guard));
}

void* Host::guarded_address(Value value) {
  return Py_TYPE(value) == guard_type
             ? reinterpret_cast<Guard*>(value)->callback->trampoline.address()
             : nullptr;
}

void Host::pin(Value owner, std::uintptr_t key, Value value) {
  PyObject* root = root_of(owner);
  if (PyObject_GC_IsTracked(root) == 0) PyObject_GC_Track(root);
  instance_of(root).pins.exchange(key, share(value));
}

Read Host::unpack(Value returned, std::span<Made> results) {
  if (list_size(returned) != results.size()) return Read::mismatch;
  for (std::size_t index = 0; index < results.size(); ++index)
    results[index] = list_item(returned, index);
  return Read::done;
}

}  // namespace isthmus::python
