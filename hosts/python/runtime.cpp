#include "python/runtime.hpp"

#include <pthread.h>

#include <thread>

#include "python/host.hpp"

namespace isthmus::python {
namespace {

/// In an entry's token, beside the GIL's state.
constexpr std::uintptr_t visitor_flag = 2;

}  // namespace

PythonRuntime* the_runtime = nullptr;

bool PythonRuntime::start() {
  // Never destroyed: C may call back after Python has ended.
  static const auto* const owner =
      new std::shared_ptr<PythonRuntime>(std::make_shared<PythonRuntime>());
  the_runtime = owner->get();
  the_runtime->phase_ = Phase::running;
  pthread_atfork(nullptr, nullptr, [] { the_runtime->visitors_ = 0; });

  static PyMethodDef hook{"_turn_away_threads", turn_away_threads, METH_NOARGS, nullptr};
  const Ref function(PyCFunction_New(&hook, nullptr));
  const Ref atexit(function != nullptr ? PyImport_ImportModule("atexit") : nullptr);
  if (atexit == nullptr ||
      Ref(PyObject_CallMethod(atexit, "register", "O", function.get())) == nullptr)
    return false;
  // The interpreter's dictionary outlasts the modules, whose finalizers may still use handles.
  const Ref last(PyCapsule_New(the_runtime, nullptr, end));
  return last != nullptr &&
         PyDict_SetItemString(PyInterpreterState_GetDict(PyInterpreterState_Get()), "isthmus",
                              last) == 0;
}

/// A thread that waits for the GIL during shutdown never gets it, so none may start to.
PyObject* PythonRuntime::turn_away_threads(PyObject* /*self*/, PyObject* /*unused*/) {
  PythonRuntime& self = runtime();
  self.closing_thread_ = this_thread_id();
  self.phase_ = Phase::closing;
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (self.visitors_ > 0 && std::chrono::steady_clock::now() < deadline) {
    const Unlocked unlocked(self);
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  Py_RETURN_NONE;
}

void PythonRuntime::end(PyObject* /*capsule*/) {
  PythonRuntime& self = runtime();
  const SavedException saved;
  self.shut_down();
  self.phase_ = Phase::gone;
}

void PythonRuntime::relock(void* token) {
  parking_if_ended([&] {
    PyEval_RestoreThread(static_cast<PyThreadState*>(token));
    return 0;
  });
}

Runtime::Entry PythonRuntime::enter() {
  const bool is_visitor = this_thread.invocation == nullptr;
  if (is_visitor) ++visitors_;
  const Phase phase = phase_;
  if (phase == Phase::gone || (phase == Phase::closing && closing_thread_ != this_thread_id())) {
    if (is_visitor) --visitors_;
    return {.refusal = "Python is shutting down"};
  }
  const PyGILState_STATE state = parking_if_ended(PyGILState_Ensure);
  return {.token = static_cast<std::uintptr_t>(state) | (is_visitor ? visitor_flag : 0)};
}

void PythonRuntime::leave(const Entry& entry) {
  PyGILState_Release(static_cast<PyGILState_STATE>(entry.token & ~visitor_flag));
  if ((entry.token & visitor_flag) != 0 && visitors_ > 0) --visitors_;
}

bool PythonRuntime::is_own_thread() const {
  return phase_ == Phase::running && PyGILState_GetThisThreadState() != nullptr;
}

HostException PythonRuntime::serve(const Callback& callback, Frame& frame, Call& call) {
  const SavedException saved;
  // The function may release its own callback.
  const Ref function = Ref::share(static_cast<PyObject*>(callback.function));
  Host host;
  return Marshaller(host, call).serve(frame, function) ? nullptr : take_exception().release();
}

Invocation& PythonRuntime::secure(FastCall& call) {
  return secure_once(*this, call, nullptr, [&](Call& secured) {
    Host host;
    Marshaller(host, secured)
        .secure(*call.plan, {static_cast<PyObject* const*>(call.arguments), call.plan->visible});
  });
}

HostException PythonRuntime::make_exception(const Error& error) {
  const SavedException saved;
  set_error(error);
  return take_exception().release();
}

void PythonRuntime::report(HostException exception, const std::string& source) {
  const SavedException saved;
  const Ref where = to_str(source);
  restore_exception(Ref(static_cast<PyObject*>(exception)));
  PyErr_WriteUnraisable(where);
}

void PythonRuntime::forget(HandleState& handle, bool /*has_pins*/) {
  PyObject* object = object_of(handle);
  const Ref retention(std::exchange(handle.is_retained, false) ? object : nullptr);
  instance_of(object).pins.clear();
}

Pins& PythonRuntime::pins_of(HandleState* handle) {
  return handle == nullptr ? global_pins : instance_of(object_of(*handle)).pins;
}

void PythonRuntime::move_pin(std::uintptr_t key, HandleState* from, HandleState* to) {
  pins_of(to).exchange(key, pins_of(from).exchange(key, {}));
}

void PythonRuntime::drop_pin(std::uintptr_t key, HandleState* from) {
  pins_of(from).exchange(key, {});
}

}  // namespace isthmus::python
