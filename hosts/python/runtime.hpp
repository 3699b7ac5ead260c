// The interpreter as the engine sees it: the GIL, the collector, and shutdown.
#pragma once

#include "python/ref.hpp"

#include <unistd.h>

#include <atomic>

#include "marshal/runtime.hpp"
#include "python/instances.hpp"

namespace isthmus::python {

/// Before 3.14, CPython ends a daemon thread that wants the GIL at shutdown by unwinding its stack,
/// which would run our clean-ups without the GIL. This stops the thread there, as later ones do.
template <typename Work>
auto parking_if_ended(const Work& work) {
  struct Parking {
    bool is_unwinding = true;
    ~Parking() {
      while (is_unwinding) pause();
    }
  } parking;
  auto result = work();
  parking.is_unwinding = false;
  return result;
}

class PythonRuntime final : public Runtime {
 public:
  /// Makes the one runtime, and arranges its shutdown.
  [[nodiscard]] static bool start();

  void* unlock() override { return PyEval_SaveThread(); }
  void relock(void* token) override;
  Entry enter() override;
  void leave(const Entry& entry) override;
  [[nodiscard]] bool is_own_thread() const override;

  Served serve_fast(const Callback& callback, void* host, const std::byte* record,
                    std::byte* result) override;
  HostException serve(const Callback& callback, Frame& frame, Call& call, void* returned) override;
  Invocation& secure(FastCall& call) override;
  HostException make_exception(const Error& error) override;
  HostException poll_signals() override {
    return PyErr_CheckSignals() < 0 ? take_exception().release() : nullptr;
  }
  void report(HostException exception, const std::string& source) override;

  void forget(HandleState& handle, bool has_pins) override;
  void move_pin(std::uintptr_t key, HandleState* from, HandleState* to) override;
  void drop_pin(std::uintptr_t key, HandleState* from) override;

  /// Arranges that this thread releases its `same_thread` handles as it ends: no other can.
  [[nodiscard]] static bool watch_thread();

  Pins global_pins;
  Pins pinned_functions;  ///< By their addresses, from `isthmus.pin`.

 private:
  enum class Phase : std::uint8_t { running, closing, gone };

  static PyObject* turn_away_threads(PyObject* self, PyObject* unused);
  static void end(PyObject* capsule);
  [[nodiscard]] Pins& pins_of(HandleState* handle);

  std::vector<Pins> forgotten_;
  ThreadId forgetting_thread_ = 0;
  std::atomic<Phase> phase_ = Phase::running;
  std::atomic<ThreadId> closing_thread_ = 0;
  std::atomic<int> visitors_ = 0;  ///< Callbacks under way on threads that are in no call of ours.
};

extern PythonRuntime* the_runtime;

inline PythonRuntime& runtime() { return *the_runtime; }

}  // namespace isthmus::python
