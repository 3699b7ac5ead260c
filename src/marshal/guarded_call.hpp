// What a fast call holds when scripts may run during it: a few handles, and a scoped callback.
#pragma once

#include <array>

#include "marshal/callback.hpp"
#include "marshal/handle.hpp"
#include "marshal/plan.hpp"
#include "marshal/runtime.hpp"

namespace isthmus {

/// Nothing is held outside `run`, so a host may jump out before or after it.
class GuardedCall {
 public:
  /// It is ready, so taking it needs no check and no wait.
  void add_handle(HandleState& handle) { uses_[use_count_++] = {.handle = &handle, .locks = true}; }

  void add_callback(const Step& step, void* function) {
    callback_step_ = &step;
    function_ = function;
  }

  /// Runs `work` in C. False, with no effect, if the callback cannot be made. Whatever the general
  /// tier has to see to is left in `fast`; it takes the handles again before any script can run.
  template <typename Work>
  [[gnu::always_inline]] bool run(FastCall& fast, void* host, std::byte* record, const Work& work) {
    const Plan& plan = *fast.plan;
    Handles& handles = plan.runtime->handles;
    Invocation invocation{.runtime = plan.runtime, .host = host};
    Callback* callback = nullptr;
    if (callback_step_ != nullptr) {
      callback =
          make_callback(*callback_step_->callback, function_, Lifetime::scoped).value_or(nullptr);
      if (callback == nullptr) return false;
      callback->passer = &invocation;
      write(record + callback_step_->offset, callback->trampoline.address());
    }
    const std::span uses(uses_.data(), use_count_);
    for (const HandleUse& use : uses) handles.locks.take(use, invocation);
    run_in_c(invocation, plan.must_unlock(), work);
    for (const HandleUse& use : uses) {
      handles.give_back(use, invocation);
      fast.is_unusual |= use.handle->borrows > 0 && plan.changes_lifetimes;
    }
    if (callback != nullptr) release_callback(*callback);
    fast.exception = invocation.exception;
    fast.is_unusual |= fast.exception != nullptr || (!uses.empty() && handles.has_releases());
    // A finalizer on the way there must not release one that was closed meanwhile.
    fast.counts_calls = fast.is_unusual;
    for (const HandleUse& use : uses.first(fast.counts_calls ? uses.size() : 0))
      ++use.handle->calls;
    return true;
  }

 private:
  std::array<HandleUse, fast_limits::guarded_handles> uses_;
  std::size_t use_count_ = 0;
  const Step* callback_step_ = nullptr;
  void* function_ = nullptr;
};

}  // namespace isthmus
