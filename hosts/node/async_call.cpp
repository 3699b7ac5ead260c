#include "node/async_call.hpp"

#include <condition_variable>
#include <mutex>

namespace isthmus::node {
namespace {

Result<> check_threads(const Plan& plan, Host::Arguments arguments) {
  const auto is_bound = [&](const Step& step) {
    if (&step != &plan.result && step.is_visible &&
        (step.argument >= arguments.size() || Host::is_null(arguments[step.argument])))
      return false;
    const Type& type = step.parameter->received_type();
    return type.same_thread || (type.handle != nullptr && type.handle->same_thread);
  };
  const auto found = std::ranges::find_if(plan.steps, is_bound);
  const Step& step = found != plan.steps.end() ? *found : plan.result;
  if (!is_bound(step)) return {};
  return Failure(
      Place::of(plan.name)
          .parameter(*step.parameter)
          .located(ErrorKind::busy, "it is `same_thread`, and `.async` calls on another"));
}

/// A pool thread that stays with its call, to make the further calls that finishing it needs.
class Standby {
 public:
  /// On the pool thread, until it is dismissed.
  void attend(Mailbox& mailbox) {
    std::unique_lock guard(mutex_);
    while (changed_.wait(guard, [&] { return work_ != nullptr || is_dismissed_; }),
           !is_dismissed_) {
      guard.unlock();
      (*work_.load())();
      guard.lock();
      work_ = nullptr;
      mailbox.nudge();
    }
  }

  void run(FunctionRef<void()> work, Mailbox& mailbox) {
    signal([&] { work_ = &work; });
    while (work_ != nullptr) mailbox.wait_and_open();
  }

  void dismiss() {
    signal([&] { is_dismissed_ = true; });
  }

 private:
  void signal(FunctionRef<void()> change) {
    const std::lock_guard guard(mutex_);
    change();
    changed_.notify_one();
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::atomic<const FunctionRef<void()>*> work_ = nullptr;
  bool is_dismissed_ = false;
};

/// To the engine it is a thread of its own, for which the JavaScript thread acts before and after
/// C. It waits for its handles, runs on the pool, settles its promise, and deletes itself.
class AsyncCall final : public Letter, private Task, private Executor {
 public:
  AsyncCall(NodeRuntime& runtime, const Plan& plan, void* address, Settlers settlers)
      : runtime_(runtime),
        plan_(plan.share()),
        address_(address),
        resolve_(runtime.api.reference(settlers.resolve)),
        reject_(runtime.api.reference(settlers.reject)) {
    introduce(identity_);
    call_.invocation.thread = &identity_;
    call_.invocation.caller = identity_.id;
    runtime.count_async_call(1);
  }

  void start(Host::Arguments arguments) {
    step([&] {
      if (const Result<> allowed = check_threads(*plan_, arguments); !allowed)
        return host_.raise(allowed.error()), true;
      if (!runtime_.pool->prepare()) throw std::bad_alloc();
      // First, so that they outlast every clean-up.
      held_ = reinterpret_cast<Held*>(call_.scratch.allocate(arguments.size() * sizeof(Held), 8));
      std::ranges::transform(arguments, held_,
                             [&](Value each) { return host_.hold(call_.scratch, each); });
      frame_ = marshaller_.begin(*plan_, arguments);
      return frame_ == nullptr || !launch();
    });
  }

  void resume_later() {
    if (!std::exchange(is_resuming_, true)) runtime_.mailbox.post(*this);
  }

  void open(bool /*is_nested*/) override {
    const HandleScope scope(runtime_.api);
    is_resuming_ = false;
    step([&] { return turns_.empty() ? (finish(), true) : !launch(); });
  }

 private:
  ~AsyncCall() = default;

  /// `work` gives true if the call is over.
  void step(FunctionRef<bool()> work) {
    ThreadState& thread = current_thread();
    const Lineage outer = thread.lineage;
    bool is_over = true;
    try {
      is_over = work();
    } catch (const std::bad_alloc&) {
      pending_.note_failed_allocation(runtime_);
    }
    if (is_over) end();
    thread.lineage = outer;
  }

  /// Lets this thread use the handles that the call holds.
  void act_for_call() const { current_thread().lineage = Lineage{}.with(identity_.id); }

  /// False if it has failed. Otherwise it is running, or in line for a handle.
  bool launch() {
    HandleLocks& locks = runtime_.handles.locks;
    if (turns_.empty())
      turns_ = locks.line_up(call_.list_handles(*frame_), identity_, static_cast<Letter*>(this));
    if (!std::ranges::all_of(turns_, [&](auto turn) { return locks.has_come(turn); })) return true;
    for (const auto turn : std::exchange(turns_, {})) locks.leave_line(turn);
    if (runtime_.is_closed()) return false;
    act_for_call();
    if (!call_.make_ready(*frame_, true)) return marshaller_.fail_call(*frame_), false;
    call_.invocation.elsewhere = this;
    runtime_.pool->submit(*this);
    return true;
  }

  void perform() override {
    ThreadState& thread = current_thread();
    thread.invocation = &call_.invocation;
    frame_->call_natively(address_);
    const std::shared_ptr<Runtime> runtime = runtime_.shared_from_this();
    Mailbox& mailbox = runtime_.mailbox;
    Standby standby;
    const bool stays = frame_->needs_its_thread();
    standby_ = stays ? &standby : nullptr;
    mailbox.post(*this);  // From here on, it may be gone.
    if (stays) standby.attend(mailbox);
    thread.invocation = nullptr;
  }

  void run(FunctionRef<void()> work) override {
    standby_ != nullptr ? standby_->run(work, runtime_.mailbox) : work();
  }

  void note_failure(const Error& error) override {
    if (!failure_) failure_ = error;
  }

  void finish() {
    act_for_call();
    if (HostException& exception = call_.invocation.exception; failure_ && exception == nullptr)
      exception = runtime_.make_exception(*failure_);
    const std::span arguments = allocate_values(call_.scratch, plan_->visible);
    std::ranges::transform(std::span(held_, arguments.size()), arguments.begin(),
                           [&](Held each) { return host_.recall(each); });
    result_ = marshaller_.finish(*frame_, arguments);
  }

  /// Its handles are free again by the time that the script hears of it.
  void end() {
    if (standby_ != nullptr) std::exchange(standby_, nullptr)->dismiss();
    call_.invocation.elsewhere = nullptr;  // What is left to release is this thread's to call.
    call_.scratch.unwind();
    runtime_.handles.release_ready();
    const Api api = runtime_.api;
    if (!runtime_.is_closed()) {
      napi_value value = result_ != nullptr ? result_ : pending_.take(runtime_);
      (void)api.make(napi_call_function, api.undefined(),
                     api.value_of(result_ != nullptr ? resolve_ : reject_),
                     std::size_t{value != nullptr ? 1U : 0U}, &value);
    }
    api.drop(resolve_);
    api.drop(reject_);
    runtime_.count_async_call(-1);
    delete this;
  }

  NodeRuntime& runtime_;
  std::shared_ptr<const Plan> plan_;
  void* address_;
  napi_ref resolve_;
  napi_ref reject_;
  ThreadState identity_;
  Pending pending_;
  Call call_{runtime_};
  Operation operation_{&call_.scratch, &pending_, Reach::async};
  Host host_{runtime_, operation_};
  Marshaller marshaller_{host_, call_};
  Frame* frame_ = nullptr;
  Held* held_ = nullptr;
  napi_value result_ = nullptr;
  std::vector<HandleLocks::Turn> turns_;
  std::optional<Error> failure_;  ///< Written by its own thread.
  Standby* standby_ = nullptr;
  bool is_resuming_ = false;
};

}  // namespace

void call_async(NodeRuntime& runtime, const Plan& plan, void* address, Settlers settlers,
                Host::Arguments arguments) {
  (new AsyncCall(runtime, plan, address, settlers))->start(arguments);
}

void NodeRuntime::resume_later(void* waiter) {
  static_cast<AsyncCall*>(static_cast<Letter*>(waiter))->resume_later();
}

}  // namespace isthmus::node
