#include "c/runtime.hpp"

#include <cstdio>
#include <cstring>

#include "c/host.hpp"
#include "link/policy_reading.hpp"
#include "marshal/fast_callback.hpp"

using namespace isthmus;
using namespace isthmus::c;

namespace {

/// The embedder's tokens may be null, which to the engine means that nothing was done.
std::uintptr_t wrap_token(void* token) { return reinterpret_cast<std::uintptr_t>(token) + 1; }
void* unwrap_token(std::uintptr_t token) { return reinterpret_cast<void*>(token - 1); }

constexpr std::string_view lost_at_fork = "another thread was using the runtime at the fork";

Ref function_of(const Callback& callback) {
  return Ref::share(*static_cast<Cell*>(callback.function), ISTHMUS_FUNCTION);
}

/// A newer program's further members are fine as long as it leaves them unset.
Result<isthmus_options> read_options(const isthmus_options* given) {
  isthmus_options options = ISTHMUS_OPTIONS;
  if (given == nullptr) return options;
  constexpr std::size_t first_size = offsetof(isthmus_options, report) + sizeof(options.report);
  constexpr std::size_t most = 4096;
  if (given->size < first_size || given->size > most) {
    return fail(ErrorKind::value, "their `size` is {}; start from ISTHMUS_OPTIONS", given->size);
  }
  const std::string_view bytes(reinterpret_cast<const char*>(given), given->size);
  std::memcpy(&options, given, std::min(given->size, sizeof options));
  if (bytes.find_first_not_of('\0', sizeof options) != bytes.npos ||
      options.policy > (ISTHMUS_NO_FFI | ISTHMUS_SANDBOX)) {
    return fail(ErrorKind::unsupported, "one is newer than Isthmus {}", ISTHMUS_VERSION);
  }
  if ((options.enter == nullptr) != (options.leave == nullptr) ||
      (options.unlock == nullptr) != (options.relock == nullptr) ||
      (options.unlock != nullptr && options.enter == nullptr)) {
    return fail(ErrorKind::value,
                "`enter` and `leave` go together, and `unlock` and `relock` "
                "with them both");
  }
  return options;
}

PolicyOptions policy_options_in(const isthmus_options& options) {
  PolicyOptions policy{.no_ffi = (options.policy & ISTHMUS_NO_FFI) != 0,
                       .sandbox = (options.policy & ISTHMUS_SANDBOX) != 0};
  if (options.allow == nullptr) return policy;
  std::vector<std::string>& allowed = policy.allowed.emplace();
  for (const char* const* name = options.allow; *name != nullptr; ++name)
    allowed.emplace_back(*name);
  return policy;
}

}  // namespace

void* isthmus_runtime::unlock() {
  if (lock.is_embedders() && (options_.unlock == nullptr || is_gone())) return nullptr;
  lock.release();
  return reinterpret_cast<void*>(
      wrap_token(lock.is_embedders() ? options_.unlock(options_.data) : nullptr));
}

void isthmus_runtime::relock(void* token) {
  if (token == nullptr) return;
  if (lock.is_embedders())
    options_.relock(options_.data, unwrap_token(reinterpret_cast<std::uintptr_t>(token)));
  lock.acquire();
}

Runtime::Entry isthmus_runtime::enter() {
  constexpr std::string_view ended = "its runtime has been freed";
  if (lock.is_mine()) return {.refusal = is_gone() ? ended : ""};
  const auto refuse = [&](std::string_view why) {
    --visitors_;
    return Entry{.refusal = why.empty() ? "the embedder refused the thread" : why};
  };
  ++visitors_;
  if (phase_ != Phase::running) return refuse(ended);
  void* token = nullptr;
  if (const char* why = lock.is_embedders() ? options_.enter(options_.data, &token) : nullptr)
    return refuse(why);
  return lock.try_acquire() ? Entry{wrap_token(token)} : refuse(lost_at_fork);
}

void isthmus_runtime::leave(const Entry& entry) {
  if (entry.token == 0) return;
  lock.release();
  if (lock.is_embedders()) options_.leave(options_.data, unwrap_token(entry.token));
  --visitors_;
}

Runtime::Served isthmus_runtime::serve_fast(const Callback& callback, void* /*host*/,
                                            const std::byte* record, std::byte* result) {
  const Ref function = function_of(callback);  // It may release its own callback.
  Operation operation{*this};
  Host host(operation);
  Ref returned;
  const Read read = isthmus::serve_fast(host, *callback.plan, function, record, result, returned);
  if (read == Read::raised) return {read, operation.take_error()};
  return {read, read != Read::done && returned ? new Ref(std::move(returned)) : nullptr};
}

HostException isthmus_runtime::serve(const Callback& callback, Frame& frame, Call& call,
                                     void* returned) {
  const std::unique_ptr<Ref> given(static_cast<Ref*>(returned));
  const Ref function = given ? Ref() : function_of(callback);
  Operation operation{*this, &call.scratch};
  Host host(operation);
  c::Marshaller marshaller(host, call);
  const bool is_served =
      given ? marshaller.serve_result(frame, *given) : marshaller.serve(frame, function);
  return is_served ? nullptr : operation.take_error();
}

Invocation& isthmus_runtime::secure(FastCall& call) {
  return secure_once(*this, call, nullptr, [&](Call& secured) {
    Operation operation{*this, &secured.scratch};
    Host host(operation);
    const auto* arguments = static_cast<const isthmus_value*>(call.arguments);
    c::Marshaller(host, secured).secure(*call.plan, {arguments, call.plan->visible});
  });
}

void isthmus_runtime::report(HostException exception, const std::string& source) {
  const OwnedError error(static_cast<isthmus_error*>(exception));
  if (options_.report != nullptr && !is_gone())
    return options_.report(options_.data, source.c_str(), error.get());
  (void)std::fprintf(stderr, "isthmus: uncaught error in %s: %s\n", source.c_str(), error->message);
}

void isthmus_runtime::forget(HandleState& handle, bool /*has_pins*/) {
  auto& cell = static_cast<HandleCell&>(handle);
  // The retention, or a reference of our own: the pins may be all that holds it.
  if (!std::exchange(handle.is_retained, false)) ++cell.references;
  const Ref held(value_of(ISTHMUS_HANDLE, &cell));
  cell.pins.clear();
}

Pins& isthmus_runtime::pins_of(HandleState* handle) {
  return handle == nullptr ? global_pins : static_cast<HandleCell*>(handle)->pins;
}

void isthmus_runtime::move_pin(std::uintptr_t key, HandleState* from, HandleState* to) {
  pins_of(to).exchange(key, pins_of(from).exchange(key, {}));
}

void isthmus_runtime::drop_pin(std::uintptr_t key, HandleState* from) {
  pins_of(from).exchange(key, {});
}

Result<> isthmus_runtime::end() {
  const auto busy = [] {
    return fail(ErrorKind::busy, "the runtime cannot be freed while a call or a callback runs");
  };
  if (operations > 1 || phase_ != Phase::running) return busy();
  phase_ = Phase::closing;
  wait_while([&] { return visitors_ > 0; });
  if (visitors_ > 0 || operations > 1) {
    phase_ = Phase::running;
    return busy();
  }
  shut_down();
  phase_ = Phase::gone;
  global_pins.clear();
  heap.clear_all();
  return {};
}

isthmus_error* Inside::refusal() const {
  return publish(is_in_ ? Error{ErrorKind::closed, "the runtime has been freed"}
                        : Error{ErrorKind::busy, std::string(lost_at_fork)});
}

void Inside::leave_ended() {
  const auto last = runtime_.heap.empty() ? std::move(runtime_.self) : nullptr;
  if (!is_nested_) runtime_.lock.release();
}

const char* isthmus_version() { return ISTHMUS_VERSION; }

isthmus_error* isthmus_runtime_new(const isthmus_options* options, isthmus_runtime** runtime) {
  *runtime = nullptr;
  return shielded([&]() -> isthmus_error* {
    const auto known = read_options(options);
    if (!known) return publish(about("the runtime's options", known.error()));
    auto policy = read_policy(policy_options_in(*known));
    if (!policy) return publish(policy.error());
    const auto made = std::make_shared<isthmus_runtime>(*known);
    made->policy = std::move(*policy);
    *runtime = (made->self = made).get();
    return nullptr;
  });
}

isthmus_error* isthmus_runtime_free(isthmus_runtime* runtime) {
  if (runtime == nullptr) return nullptr;
  return within(*runtime, [&] {
    const Result<> ended = runtime->end();
    return ended ? nullptr : publish(ended.error());
  });
}

void isthmus_runtime_end_thread(isthmus_runtime* runtime) {
  tidy(*runtime, [&] { runtime->handles.abandon_all(this_thread_id()); });
}

isthmus_error* isthmus_trace_roots(isthmus_runtime* runtime, isthmus_visitor visit, void* data) {
  return within(*runtime, [&]() -> isthmus_error* {
    runtime->heap.trace_roots(visit, data);
    return nullptr;
  });
}

isthmus_error* isthmus_trace(const isthmus_value* value, isthmus_visitor visit, void* data) {
  if (value->object == nullptr) return nullptr;
  return within(value->object->runtime, [&]() -> isthmus_error* {
    heap_of(*value->object).trace(*value->object, visit, data);
    return nullptr;
  });
}

isthmus_error* isthmus_collect(isthmus_runtime* runtime) {
  return within(*runtime, [&]() -> isthmus_error* {
    runtime->heap.collect();
    return nullptr;
  });
}
