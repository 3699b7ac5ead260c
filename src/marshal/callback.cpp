#include "marshal/callback.hpp"

#include <pthread.h>

#include <cerrno>
#include <cstdio>
#include <deque>
#include <mutex>

#include "marshal/call.hpp"
#include "marshal/library.hpp"
#include "marshal/runtime.hpp"

namespace isthmus {
namespace {

/// Released callbacks, oldest first, from every runtime.
class Quarantine {
 public:
  static Quarantine& instance() {
    // Never destroyed: C may call a dead callback while the process exits.
    static auto* const quarantine = new Quarantine;
    return *quarantine;
  }

  /// Gives the callback whose time is up, if any.
  std::unique_ptr<Callback> admit(Callback& callback) {
    const std::lock_guard lock(mutex_);
    released_.push_back(&callback);
    if (released_.size() <= quarantine_length) return nullptr;
    Callback* oldest = released_.front();
    released_.pop_front();
    if (oldest->runs == 0) return std::unique_ptr<Callback>(oldest);
    released_.push_back(oldest);
    return nullptr;
  }

 private:
  Quarantine() {
    const auto unlock = [] { instance().mutex_.unlock(); };
    pthread_atfork([] { instance().mutex_.lock(); }, unlock, unlock);
  }

  std::mutex mutex_;
  std::deque<Callback*> released_;
};

/// Where the host cannot be entered, there is only standard error.
void report_directly(const Plan& plan, std::string_view cause) {
  const std::string line = text("isthmus: {} was not run: {}\n", plan.name, cause);
  (void)std::fputs(line.c_str(), stderr);
}

/// One call from C.
class Service {
 public:
  Service(Callback& callback, const void* record, void* result)
      : callback_(callback),
        plan_(*callback.plan),
        runtime_(*plan_.runtime),
        thread_(this_thread),
        record_(static_cast<std::byte*>(const_cast<void*>(record))),
        result_(static_cast<std::byte*>(result)) {}

  void run() {
    const bool is_in_call =
        thread_.invocation != nullptr && thread_.invocation->runtime == &runtime_;
    if (callback_.home != 0 && callback_.home != this_thread_id()) {
      return report_directly(plan_, "it is `same_thread`, and C called it on another thread");
    }
    if (is_in_call || runtime_.is_own_thread()) return enter_and_serve(is_in_call);
    // While this thread waits for the host's lock, no call may hold it and wait for this thread.
    plan_.library->watch_callbacks(1);
    if (callback_.is_live) {
      enter_and_serve(false);
    } else if (callback_.lifetime != Lifetime::notifier) {
      report_directly(plan_, late);
    }
    plan_.library->watch_callbacks(-1);
  }

 private:
  static constexpr std::string_view late = "C called it after it was released";

  void enter_and_serve(bool is_in_call) {
    const Runtime::Entry entry = runtime_.enter();
    if (!entry.refusal.empty()) {
      if (callback_.lifetime != Lifetime::notifier) report_directly(plan_, entry.refusal);
      return;
    }
    FastCall* const fast = std::exchange(runtime_.fast_call, nullptr);
    const ThreadState saved = thread_;
    direct_ = is_in_call ? thread_.invocation : nullptr;
    thread_.invocation = nullptr;
    ++callback_.runs;
    try {
      if (fast != nullptr) direct_ = &runtime_.secure(*fast);
      if (direct_ == nullptr) act_for_outer_call();
      serve();
    } catch (const std::bad_alloc&) {
      report_directly(plan_, "there is no memory for it");
    }
    --callback_.runs;
    thread_.invocation = saved.invocation;
    thread_.acting_for = saved.acting_for;
    thread_.is_stray = saved.is_stray;
    runtime_.fast_call = fast;
    runtime_.leave(entry);
  }

  /// On a thread that C started, that is the call that passed the callback, or the one that is
  /// using the handle that keeps it. It is looked up each time, since it may return at any moment.
  [[nodiscard]] Invocation* outer_call() const {
    if (direct_ != nullptr) return direct_;
    if (callback_.passer != nullptr) return callback_.passer;
    const HandleState* holder = callback_.keeping != nullptr ? callback_.keeping->holder : nullptr;
    if (holder == nullptr || holder->lock->generation != fork_generation()) return nullptr;
    return holder->lock->invocation;
  }

  void act_for_outer_call() {
    const Invocation* outer = outer_call();
    thread_.acting_for = outer != nullptr ? outer->caller : 0;
    thread_.is_stray = outer == nullptr;
  }

  void serve() {
    if (callback_.lifetime == Lifetime::notifier) {
      if (callback_.is_live) runtime_.keepings.end_notified(callback_);
      return runtime_.handles.release_ready();
    }
    Call call(runtime_, direct_ != nullptr ? direct_->host : nullptr);
    call.invocation.can_raise = false;
    Frame frame(plan_, call.scratch, call.invocation, record_, result_);
    if (!callback_.is_live) {
      return report(runtime_.make_exception(
          frame.place.fault(ErrorKind::closed, "{}, so it was not run", late)));
    }
    if (callback_.has_raised) return give_fallback(frame);
    reserve_keeper(call.scratch);
    if (HostException exception = runtime_.serve(callback_, frame, call)) {
      callback_.has_raised = callback_.lifetime == Lifetime::scoped;
      route(exception);
      give_fallback(frame);
    }
    if (callback_.lifetime == Lifetime::once && callback_.keeping != nullptr) {
      runtime_.keepings.end(*callback_.keeping);
    }
  }

  /// For `kept(x, exclusive)`.
  void reserve_keeper(Scratch& scratch) {
    const Keeping* keeping = callback_.keeping;
    if (keeping == nullptr || keeping->holder == nullptr ||
        !keeping->parameter->anchor.is_exclusive)
      return;
    scratch.defer([&handles = runtime_.handles, &keeper = *keeping->holder] {
      --keeper.calls;
      handles.end_reservation(keeper);
      handles.reconsider(keeper);
      handles.release_ready();
    });
    ++keeping->holder->calls;
    Handles::reserve(*keeping->holder);
  }

  void report(HostException exception) { runtime_.report(exception, plan_.name); }

  void route(HostException exception) {
    Invocation* outer = outer_call();
    // With no value that tells C to stop, a kept callback's outer call may never return.
    const bool is_kept =
        callback_.lifetime == Lifetime::kept || callback_.lifetime == Lifetime::once;
    if (outer == nullptr || !outer->can_raise || outer->exception != nullptr ||
        (is_kept && plan_.raises == nullptr)) {
      return report(exception);
    }
    outer->exception = exception;
  }

  /// What C receives in place of a result.
  void give_fallback(Frame& frame) {
    const Parameter& result = plan_.method->result;
    std::memset(result_, 0, result.type.size());
    if (plan_.raises == nullptr) return;
    const auto value = frame.value_of(*plan_.raises);
    Slot unused;
    if (!value ||
        (result.type.kind != TypeKind::unit &&
         !frame.assign(*value, result.type, result_, unused, frame.place.parameter(result)))) {
      report(runtime_.make_exception(*frame.failure));
    }
  }

  Callback& callback_;
  const Plan& plan_;
  Runtime& runtime_;
  ThreadState& thread_;
  std::byte* record_;
  std::byte* result_;
  Invocation* direct_ = nullptr;  ///< The call that this very thread is in.
};

void handle_call(void* context, const void* record, void* result) {
  auto& callback = *static_cast<Callback*>(context);
  // C may be about to read `errno`, which the host's code changes freely.
  const int error_number = errno;
  const std::size_t size = callback.plan->method->result.type.size();
  if (size > 8) std::memset(result, 0, size);
  if (size > 0) write<std::uint64_t>(result, 0);
  Service(callback, record, result).run();
  errno = error_number;
}

}  // namespace

Result<Callback*> make_callback(const Plan& plan, void* function, Lifetime lifetime) {
  auto callback = std::make_unique<Callback>();
  auto trampoline = plan.shape->make(handle_call, callback.get());
  if (!trampoline)
    return fail(trampoline.error().kind, "{}: {}", plan.name, trampoline.error().message);
  callback->trampoline = std::move(*trampoline);
  callback->plan = plan.share();
  callback->function = function;
  callback->lifetime = lifetime;
  if (plan.same_thread) {
    callback->home = this_thread_id();
  } else {
    plan.library->watch_callbacks(1);
  }
  ++plan.runtime->live_callbacks;
  return callback.release();
}

void release_callback(Callback& callback) {
  callback.is_live = false;
  callback.keeping = nullptr;
  callback.passer = nullptr;
  if (callback.home == 0) callback.plan->library->watch_callbacks(-1);
  --callback.plan->runtime->live_callbacks;
  const std::unique_ptr<Callback> expired = Quarantine::instance().admit(callback);
}

}  // namespace isthmus
