// One host interpreter as the engine sees it: its lock, its collector, and what lives in it.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string_view>
#include <tuple>
#include <vector>

#include "marshal/handle.hpp"
#include "marshal/keeping.hpp"
#include "marshal/quarantine.hpp"
#include "marshal/threads.hpp"
#include "model/manifest.hpp"
#include "support/function_ref.hpp"
#include "support/result.hpp"

namespace isthmus {

class Call;
class Frame;
class Library;
class NativeState;
class Policy;
struct Callback;
struct Plan;

/// How reading a host value went.
enum class Read : std::uint8_t {
  done,
  mismatch,  ///< It is of another type.
  invalid,   ///< Of the right type, but past 128 bits, not encodable, or not contiguous.
  inexact,   ///< An integer in a float that is too large to tell it from its neighbours.
  raised,    ///< The host has an error of its own pending.
};

/// A fast call in progress. It secures nothing unless C calls back, since no script can run
/// until then.
struct FastCall {
  const Plan* plan;
  const void* arguments;    ///< As the host has them.
  Call* secured = nullptr;  ///< Made by its first callback, and deleted when it is finished.
  const std::size_t* lengths = nullptr;  ///< By parameter, in the tier that measures them.
  const Expression* broken = nullptr;    ///< The requirement that stopped it before C ran.
  HostException exception = nullptr;     ///< From a callback of the guarded tier.
  int error_number = 0;                  ///< If its plan reads `errno`.
  std::optional<bool> is_ok;             ///< By its condition, which may call C, and so runs once.
  bool is_unusual = false;               ///< The general tier has to finish it.
  bool counts_calls = false;  ///< Each of its handles has a call counted for the hand-over.
};

/// Unless noted, the host's lock is held when these run, and guards the members.
class Runtime : public std::enable_shared_from_this<Runtime> {
 public:
  /// How long a thread waits for something that may be waiting for it.
  static constexpr std::chrono::seconds patience{5};

  /// What `enter` did, for `leave` to undo. An empty `refusal` means that the lock is held.
  struct Entry {
    std::uintptr_t token = 0;
    std::string_view refusal;
  };

  struct Served {
    Read read;
    void* value = nullptr;  ///< What the function raised, or returned for the general tier to take.
  };

  class Unlocked {
   public:
    explicit Unlocked(Runtime& runtime) : runtime_(runtime), token_(runtime.unlock()) {}
    Unlocked(const Unlocked&) = delete;
    Unlocked& operator=(const Unlocked&) = delete;
    ~Unlocked() { runtime_.relock(token_); }

   private:
    Runtime& runtime_;
    void* token_;
  };

  Runtime() = default;
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
  virtual ~Runtime() = default;

  /// Lets other threads into the host while this one is in C. Null if there was no need.
  [[nodiscard]] virtual void* unlock() = 0;
  virtual void relock(void* token) = 0;
  /// Takes the lock for a callback outside any general call, whether or not the thread has it.
  [[nodiscard]] virtual Entry enter() = 0;
  virtual void leave(const Entry& entry) = 0;
  /// Whether the host started this thread or runs on it now. The lock need not be held.
  [[nodiscard]] virtual bool is_own_thread() const = 0;

  // For a host with a `sole_thread`.

  /// From another thread, with no lock: has the host's thread run `work`, and waits for that. The
  /// work is told whether a wait of that thread's runs it. Gives a reason to report, if it has one.
  [[nodiscard]] virtual std::string_view hand_over(const Callback& /*callback*/,
                                                   FunctionRef<void(bool is_nested)> /*work*/) {
    return {};
  }
  /// The host's thread waits for a call that needs it, so it does what has been handed over.
  virtual void work_while_waiting() {}
  /// A call that waits in line without blocking may now have its turn.
  virtual void resume_later(void* /*waiter*/) {}

  /// Runs the callback's function through `serve_fast`.
  [[nodiscard]] virtual Served serve_fast(const Callback& callback, void* host,
                                          const std::byte* record, std::byte* result) = 0;
  /// Runs it through `Marshaller::serve`, or only takes what it has `returned`. Gives what that
  /// raised, if anything.
  [[nodiscard]] virtual HostException serve(const Callback& callback, Frame& frame, Call& call,
                                            void* returned) = 0;
  /// Calls `Marshaller::secure`, and gives the new call's invocation.
  [[nodiscard]] virtual Invocation& secure(FastCall& call) = 0;
  [[nodiscard]] virtual HostException make_exception(const Error& error) = 0;
  /// Runs the host's signal handlers during a wait, and gives what one raised.
  [[nodiscard]] virtual HostException poll_signals() { return nullptr; }
  /// Shows an exception that nothing can catch, and drops it.
  virtual void report(HostException exception, const std::string& source) = 0;

  /// A callback has been released, and its `function` is needed no longer.
  virtual void forget_function(void* /*function*/) {}
  /// The handle has been released. Its object drops its pins, and is no longer retained.
  virtual void forget(HandleState& handle, bool has_pins) = 0;
  /// A null handle stands for the global pins.
  virtual void move_pin(std::uintptr_t key, HandleState* from, HandleState* to) = 0;
  virtual void drop_pin(std::uintptr_t key, HandleState* from) = 0;

  /// One step of a wait for other threads' calls. They get the host: a `sole_thread` does their
  /// work, and any other gives up the lock for the length of `pause`.
  void let_others_run(FunctionRef<void()> pause);

  /// Lets other threads run until `is_busy` gives false, or its patience ends.
  void wait_while(FunctionRef<bool()> is_busy);
  /// Releases every handle, children first, and all that C was keeping.
  void release_everything();
  /// That, and then every callback.
  void shut_down();
  /// For `watch_exit`: the process is ending, and the host has not. The lock need not be held.
  virtual void end_with_process() {}

  /// A plan, the two words that identify a function, and its thread if it is bound to one.
  using LastingKey = std::tuple<const Plan*, const void*, const void*, ThreadId>;

  FastCall* fast_call = nullptr;
  std::size_t live_callbacks = 0;
  std::atomic<bool> has_ended = false;
  ThreadId sole_thread = 0;  ///< The only thread that can run the host's code, if there is one,
  std::size_t running_callbacks = 0;  ///< and how many it is inside.
  /// Its collector keeps what a dropped handle pins until the handle has been released.
  bool can_resurrect = true;
  Handles handles{*this};
  Keepings keepings{*this};
  Quarantine quarantine;
  std::map<LastingKey, Callback*> lasting_callbacks;
  std::map<ThreadId, const NativeState*> awaited_states;  ///< By calls to packs.
  std::map<const Manifest*, std::weak_ptr<Library>> libraries;
  std::shared_ptr<const Policy> policy;  ///< Null for none. Set before anything is loaded.
};

/// Runs `work`, which calls C, so that callbacks find their way back to `invocation`.
template <typename Work>
[[gnu::always_inline]] inline void run_in_c(Invocation& invocation, bool unlocks,
                                            const Work& work) {
  Invocation* const outer = std::exchange(invocation.thread->invocation, &invocation);
  if (unlocks) invocation.lock_token = invocation.runtime->unlock();
  work();
  if (void* token = std::exchange(invocation.lock_token, nullptr))
    invocation.runtime->relock(token);
  invocation.thread->invocation = outer;
}

}  // namespace isthmus
