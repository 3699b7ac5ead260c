// Handles: their lifetimes, the order of their release, and one call at a time.
//
// Everything here runs under the host's lock, so nothing is atomic.
#pragma once

#include <algorithm>
#include <condition_variable>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "marshal/keeping.hpp"
#include "marshal/place.hpp"
#include "marshal/threads.hpp"
#include "model/type.hpp"
#include "support/function_ref.hpp"
#include "support/result.hpp"

namespace isthmus {

struct Object;
struct Plan;

/// A child shares its parents' locks, since C usually shares their state.
struct HandleLock {
  std::uint32_t depth = 0;  ///< Uses by the holder, whose callbacks may re-enter.
  std::uint32_t waiters = 0;
  std::uint32_t reservations = 0;  ///< Of all the handles that share it.
  ThreadId holder = 0;
  std::uint32_t generation = 0;
  Invocation* invocation = nullptr;  ///< The holder's outermost call.
};

/// The engine's part of a host's handle object. Once released it holds no memory, so the host need
/// not destroy it.
struct HandleState {
  enum class Phase : std::uint8_t {
    open,
    closed,  ///< Scripts cannot use it; its release may have to wait.
    releasing,
    released,
  };

  struct Parent {
    HandleState* handle;
    std::size_t place;  ///< In its `children`.
    bool is_exclusive;
  };

  /// What few handles have.
  struct Ties {
    std::vector<HandleLock*> further_locks;
    std::list<Keeping*> keepers;  ///< The keepings of this handle.
    std::list<Keeping> keepings;  ///< Those that it holds.
  };

  const Handle* type = nullptr;
  std::uintptr_t value = 0;
  Phase phase = Phase::released;
  bool is_thread_safe = false;
  bool is_owned = false;
  bool is_lent = false;  ///< To a callback, or it depends on one that is.
  bool is_consumed = false;
  bool is_inherited = false;  ///< Across a fork, and dropped rather than closed.
  bool is_searched = false;   ///< For cycles, since it was closed or last in a call.
  bool is_queued = false;
  bool is_retained = false;  ///< The host keeps its object alive until it is released.
  bool is_ordinary = true;   ///< It has one lock, and no home thread.
  std::uint32_t calls = 0;
  std::uint32_t waiting = 0;  ///< Those of its calls that are queued for a lock, and not yet in C.
  std::uint32_t concurrent = 0;    ///< Those that are of `concurrent` functions.
  std::uint32_t reservations = 0;  ///< Its `exclusive` children and running callbacks.
  std::uint32_t borrows = 0;       ///< How many of its children are borrowed.
  std::uint32_t generation = 0;
  std::uint32_t unindexed_at = 0;  ///< One more than its place among those, if it is one.
  ThreadId home = 0;               ///< The only thread that may use it, if there is one.
  HandleLock own_lock;
  HandleLock* lock = &own_lock;
  Object* fields = nullptr;
  std::shared_ptr<const Plan> release;
  std::vector<Parent> parents;
  std::vector<HandleState*> children;
  std::unique_ptr<Ties> ties;

  [[nodiscard]] bool is_open() const { return phase == Phase::open; }
  /// A call that runs no host code can use it with no further check.
  [[nodiscard]] bool is_ready() const {
    return is_open() && (lock->depth | lock->waiters | lock->reservations) == 0 &&
           (is_ordinary || is_at_home());
  }
  /// It is `same_thread` and on its thread, with one lock.
  [[nodiscard]] bool is_at_home() const {
    return home == this_thread_id() && (!ties || ties->further_locks.empty());
  }
  /// Invalidating it would end nothing, and be allowed.
  [[nodiscard]] bool is_idle() const { return (calls | borrows) == 0; }
  [[nodiscard]] bool reserves() const {
    return std::ranges::any_of(parents, &Parent::is_exclusive);
  }
  /// Whether releasing it runs C.
  [[nodiscard]] bool runs_release() const {
    return !is_consumed && !is_inherited && (release || (ties && Keepings::has_finals(*this)));
  }
  Ties& tied() {
    if (!ties) ties = std::make_unique<Ties>();
    return *ties;
  }

  template <typename Visit>
  void for_each_lock(const Visit& visit) const {
    if (is_thread_safe) return;
    visit(*lock);
    if (!ties) return;
    for (HandleLock* further : ties->further_locks) visit(*further);
  }
};

/// One handle that a call needs, in a list on its scratch.
struct HandleUse {
  HandleState* handle;
  const Parameter* parameter;
  bool locks;
  HandleUse* next;
  bool is_implied;  ///< The script passed only a child of it.
};

/// Such as "<Db 0x55d0c8a4e2a8>" or "<closed Db>".
[[nodiscard]] std::string show(const HandleState& handle);

/// Null if no parent of `handle`, near or far, is of this type.
[[nodiscard]] HandleState* nearest_parent(HandleState& handle, const Handle& type);

/// The handle, or one of its parents, that something `exclusive` bars it from; null if none does.
[[nodiscard]] const HandleState* find_reserved(const HandleState& handle);

/// Lets one thread's call at a time into each family of handles.
class HandleLocks {
 public:
  struct Waiter {
    ThreadState thread;
    HandleLock* lock;
    HandleState* handle;
    std::uint32_t generation;
    void* unblocked;  ///< For `Runtime::resume_later`, if no thread is blocked on it.
  };
  using Turn = std::list<Waiter>::iterator;

  explicit HandleLocks(Runtime& runtime) : runtime_(runtime) {}

  /// Takes all of them or none, so that calls cannot deadlock over the order.
  [[nodiscard]] Result<> acquire(const HandleUse* uses, Invocation& invocation, const Place& call,
                                 bool has_turn);
  /// For a call that must not block. If any lock is in its way, it joins the line at each of them
  /// at once, so that such calls run in the order in which they were made.
  [[nodiscard]] std::vector<Turn> line_up(const HandleUse* uses, const ThreadState& thread,
                                          void* unblocked);
  [[nodiscard]] bool has_come(Turn turn) const { return !is_in_the_way(*turn->lock, turn->thread); }
  void leave_line(Turn turn);
  void take(const HandleUse& use, Invocation& invocation) {
    ++use.handle->calls;
    if (!use.locks) return void(++use.handle->concurrent);
    use.handle->for_each_lock([&](HandleLock& lock) {
      if (lock.depth > 0 && lock.holder != invocation.caller) [[unlikely]]
        suspend_holder(lock);
      if (lock.depth++ > 0) return;
      lock.holder = invocation.caller;
      lock.generation = fork_generation();
      lock.invocation = &invocation;
    });
  }
  void give_back(const HandleUse& use, const Invocation& invocation) {
    --use.handle->calls;
    if (!use.locks) return void(--use.handle->concurrent);
    use.handle->for_each_lock([&](HandleLock& lock) {
      if (!suspended_.empty()) [[unlikely]]
        return give_back_shared(lock, invocation);
      if (lock.invocation == &invocation) lock.invocation = nullptr;
      if (--lock.depth == 0 && lock.waiters > 0) wake(lock);
    });
  }

  /// A lock of this handle's that another thread holds, if there is one.
  [[nodiscard]] static HandleLock* held_by_other(const HandleState& handle);

 private:
  /// A holder whose callback, on another thread, has the lock for now.
  struct Suspended {
    HandleLock* lock;
    HandleLock held;
  };

  struct Signal {
    std::mutex mutex;
    std::condition_variable changed;
    std::uint64_t count = 0;
    std::uint32_t generation = fork_generation();
  };

  [[nodiscard]] bool is_in_the_way(const HandleLock& lock, const ThreadState& thread) const;
  [[nodiscard]] HandleLock* find_obstacle(const HandleUse& use, const ThreadState& thread,
                                          const HandleLock* won) const;
  [[nodiscard]] const Waiter* first_in_line(const HandleLock& lock) const;
  [[nodiscard]] const HandleLock* awaited_by(ThreadId thread) const;
  [[nodiscard]] Turn join_line(const Waiter& waiter);
  [[nodiscard]] Result<> wait(HandleLock& lock, HandleState& handle, Invocation& invocation,
                              const Place& place);
  [[nodiscard]] bool would_deadlock(const HandleLock& lock, const ThreadState& thread) const;
  void suspend_holder(HandleLock& lock);
  void give_back_shared(HandleLock& lock, const Invocation& invocation);
  void sleep();
  void wake(const HandleLock& lock);

  Runtime& runtime_;
  std::unordered_map<const HandleLock*, std::list<Waiter>> lines_;  ///< In the order of turns.
  std::vector<Suspended> suspended_;
  std::unique_ptr<Signal> signal_;
};

/// The handles of one runtime.
class Handles {
 public:
  explicit Handles(Runtime& runtime) : locks(runtime), runtime_(runtime) {}

  /// For one that its host has just made. `release` is null for a struct of ours that needs none.
  void open_owned(HandleState& handle, std::uintptr_t value, const Plan* release);
  static void open_borrowed(HandleState& handle, std::uintptr_t value);
  /// `parent` outlives `child`, and closing it closes `child` first.
  void adopt(HandleState& parent, HandleState& child, bool is_exclusive = false);
  static void reserve(HandleState& handle);
  void end_reservation(HandleState& handle);
  [[nodiscard]] HandleState* find_owned(const Handle& type, std::uintptr_t value);

  /// A script's `close()`.
  [[nodiscard]] Result<> close(HandleState& handle);
  /// For a handle that was collected.
  void abandon(HandleState& handle);
  /// With a `home`, only that thread's `same_thread` handles.
  void abandon_all(ThreadId home = 0);
  /// Its callback is returning, after which C may free it.
  void end_loan(HandleState& handle);

  /// `own_calls` is 1 once the consuming call has taken it.
  [[nodiscard]] static Result<> check_consumable(const HandleState& handle, const Place& place,
                                                 std::uint32_t own_calls = 0);
  [[nodiscard]] Result<> close_children(HandleState& handle, const Place& place);
  /// Closes it, leaving its release to the call that is about to run.
  void consume(HandleState& handle);
  [[nodiscard]] static Result<> check_invalidation(const HandleState& handle, const Place& place);
  void end_borrows(HandleState& lender, const HandleUse* own_uses);

  /// Gives back a call's handles, and releases those that waited for it.
  void finish(const HandleUse* uses, const Invocation& invocation);
  /// Releases nothing yet.
  void give_back(const HandleUse& use, const Invocation& invocation) {
    locks.give_back(use, invocation);
    if (!use.handle->is_open() || !stalled_.empty()) [[unlikely]]
      reconsider_after_call(*use.handle);
  }
  [[nodiscard]] bool has_releases() const { return !queue_.empty() || !stalled_.empty(); }
  /// Something that held `handle` back has ended.
  void reconsider(HandleState& handle);
  void release_ready() {
    if (has_releases()) drain();
  }

  HandleLocks locks;

 private:
  void mark_closed(HandleState& top, bool is_asked_for);
  void close_and_drain(HandleState& handle, bool is_asked_for);
  void await_other_calls(FunctionRef<bool()> is_in_use, const HandleState& handle);
  void reconsider_cycles(HandleState& blocked);
  void reconsider_after_call(HandleState& handle);
  void index_owned();
  void unlist(HandleState& handle);
  void drain();
  void resume(std::uintptr_t cause);
  [[nodiscard]] bool can_release(HandleState& handle);
  void release(HandleState& handle);
  void detach(HandleState& handle);

  Runtime& runtime_;
  std::unordered_multimap<std::uintptr_t, HandleState*> owned_;
  std::vector<HandleState*> unindexed_;  ///< Owned too. Most are released before any is looked up.
  std::vector<HandleState*> queue_;      ///< Closed, and perhaps ready for release.
  /// Waiting for a lock, or for their home thread; by that lock, or by the thread's id.
  std::unordered_map<std::uintptr_t, std::vector<HandleState*>> stalled_;
};

}  // namespace isthmus
