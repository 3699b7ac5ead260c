#include "python/runtime.hpp"

#include <pthread.h>

#include "marshal/fast_callback.hpp"
#include "python/host.hpp"

namespace isthmus::python {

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
  self.wait_while([&] { return self.visitors_ > 0; });
  Py_RETURN_NONE;
}

void PythonRuntime::end(PyObject* /*capsule*/) {
  PythonRuntime& self = runtime();
  const SavedException saved;
  self.shut_down();
  self.phase_ = Phase::gone;
}

bool PythonRuntime::watch_thread() {
  ThreadState& thread = current_thread();
  PyObject* locals = PyThreadState_GetDict();
  // Python forgets a thread of C's after each callback, though the thread goes on.
  const bool is_visitor = thread.is_stray || thread.lineage.served[0] != 0;
  if (is_visitor || locals == nullptr || PyDict_GetItemString(locals, "isthmus") != nullptr)
    return true;
  const Ref last(PyCapsule_New(&thread, nullptr, [](PyObject* capsule) {
    // After a fork, and at exit, one thread clears up for the others.
    if (PyCapsule_GetPointer(capsule, nullptr) != &current_thread()) return;
    const SavedException saved;
    runtime().handles.abandon_all(this_thread_id());
  }));
  return last != nullptr && PyDict_SetItemString(locals, "isthmus", last) == 0;
}

void PythonRuntime::relock(void* token) {
  parking_if_ended([&] {
    PyEval_RestoreThread(static_cast<PyThreadState*>(token));
    return 0;
  });
}

Runtime::Entry PythonRuntime::enter() {
  ++visitors_;
  const Phase phase = phase_;
  if (phase == Phase::gone || (phase == Phase::closing && closing_thread_ != this_thread_id())) {
    --visitors_;
    return {.refusal = "Python is shutting down"};
  }
  return {.token = static_cast<std::uintptr_t>(parking_if_ended(PyGILState_Ensure))};
}

void PythonRuntime::leave(const Entry& entry) {
  PyGILState_Release(static_cast<PyGILState_STATE>(entry.token));
  if (visitors_ > 0) --visitors_;  // A fork may have reset the count.
}

bool PythonRuntime::is_own_thread() const {
  return phase_ == Phase::running && PyGILState_GetThisThreadState() != nullptr;
}

Runtime::Served PythonRuntime::serve_fast(const Callback& callback, void* /*host*/,
                                          const std::byte* record, std::byte* result) {
  // The function may release its own callback.
  const Ref function = Ref::share(static_cast<PyObject*>(callback.function));
  Host host;
  Ref returned;
  const Read read = isthmus::serve_fast(host, *callback.plan, function, record, result, returned);
  if (read == Read::done) return {read};
  return {read, read == Read::raised ? take_exception().release() : returned.release()};
}

HostException PythonRuntime::serve(const Callback& callback, Frame& frame, Call& call,
                                   void* returned) {
  const SavedException saved;
  const Ref value(returned != nullptr ? static_cast<PyObject*>(returned)
                                      : Py_NewRef(static_cast<PyObject*>(callback.function)));
  Host host;
  Marshaller marshaller(host, call);
  const bool is_served =
      returned != nullptr ? marshaller.serve_result(frame, value) : marshaller.serve(frame, value);
  return is_served ? nullptr : take_exception().release();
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
  if (instance_of(object).pins.empty()) return;
  // Dropping a parent may release it, and so on up a chain of any length: this loops instead.
  forgotten_.push_back(std::move(instance_of(object).pins));
  if (std::exchange(forgetting_thread_, this_thread_id()) == this_thread_id()) return;
  while (!forgotten_.empty()) {
    const Pins dropped = std::move(forgotten_.back());
    forgotten_.pop_back();
  }
  forgetting_thread_ = 0;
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
