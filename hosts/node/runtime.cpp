#include "node/runtime.hpp"

#include <cstdio>

#include "node/objects.hpp"

namespace isthmus::node {

NodeRuntime::NodeRuntime(napi_env env) : api(env) {
  sole_thread = this_thread_id();
  can_resurrect = false;
  void* memory = nullptr;
  exchange_buffer_ = api.reference(api.make(napi_create_arraybuffer, sizeof(Exchange), &memory));
  exchange = static_cast<Exchange*>(memory);
}

NodeRuntime& NodeRuntime::start(napi_env env) {
  using Owners = std::vector<std::shared_ptr<NodeRuntime>>;
  void* owners = nullptr;
  napi_get_instance_data(env, &owners);
  if (owners == nullptr) {
    const auto end = [](napi_env, void* data, void*) { delete static_cast<Owners*>(data); };
    napi_set_instance_data(env, owners = new Owners, end, nullptr);
  }
  NodeRuntime& runtime =
      *static_cast<Owners*>(owners)->emplace_back(std::make_shared<NodeRuntime>(env));
  // Hooks run last added first, so this one runs while the mailbox's bell still exists.
  napi_add_env_cleanup_hook(
      env, [](void* self) { static_cast<NodeRuntime*>(self)->close(); }, &runtime);
  return runtime;
}

void NodeRuntime::take_helpers(napi_value helpers) {
  for (std::size_t index = 0; index < helpers_.size(); ++index) {
    api.drop(helpers_[index]);
    helpers_[index] =
        api.reference(api.make(napi_get_named_property, helpers, helper_names[index]));
  }
}

void NodeRuntime::begin_exit() {
  visitors_.close();
  handles.abandon_all();
}

/// They use memory that is about to go.
void NodeRuntime::await_async_calls() {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (async_calls_ > 0 && std::chrono::steady_clock::now() < deadline) work_while_waiting();
  if (async_calls_ == 0) return;
  const std::string line = text("isthmus: a worker cannot end until C returns from {}\n",
                                counted(async_calls_, "asynchronous call"));
  (void)std::fputs(line.c_str(), stderr);
  while (async_calls_ > 0) work_while_waiting();
}

void NodeRuntime::close() {
  const HandleScope scope(api);
  phase_ = Phase::closing;
  visitors_.close();
  mailbox.close();
  await_async_calls();
  pool->close();
  shut_down();
  collector.finalize_all();
  for (napi_ref& helper : helpers_) api.drop(helper);
  api.drop(exchange_buffer_);
  phase_ = Phase::gone;
}

void NodeRuntime::end_with_process() {
  if (!is_own_thread() || phase_ == Phase::gone) return;
  phase_ = Phase::gone;
  visitors_.abandon();
  mailbox.leave_loop();
  release_everything();
}

napi_value NodeRuntime::ask(Helper helper, std::initializer_list<napi_value> arguments) const {
  if (is_closed()) throw Interrupted();
  napi_value function = this->helper(helper);
  ++running_helpers_;
  napi_value answer =
      api.make(napi_call_function, function, function, arguments.size(), arguments.begin());
  --running_helpers_;
  if (answer == nullptr) throw Interrupted();
  return answer;
}

/// It may run while an `Interrupted` unwinds, whose exception must stay pending.
void NodeRuntime::tell(Helper helper, FunctionRef<std::array<napi_value, 5>()> arguments) const {
  if (is_closed()) return;
  const HandleScope scope(api);
  bool is_pending = false;
  napi_is_exception_pending(api.env(), &is_pending);
  napi_value pending = is_pending ? api.take_exception() : nullptr;
  try {
    std::array given = arguments();
    std::ranges::replace(given, nullptr, api.undefined());
    ask(helper, {given[0], given[1], given[2], given[3], given[4]});
  } catch (const Interrupted&) {
    (void)api.take_exception();
  }
  if (is_pending) napi_throw(api.env(), pending);
}

napi_value NodeRuntime::anchor_of(Library* library) {
  if (library == nullptr) return api.undefined();
  const auto found = anchors_.find(library);
  if (napi_value known = found != anchors_.end() ? api.value_of(found->second->object) : nullptr)
    return known;
  napi_value anchor = ask(Helper::make_anchor, {api.address(library)});
  if (found != anchors_.end()) return collector.watch_again(*found->second, anchor), anchor;
  const auto finalize = [](NodeRuntime& self, Watch& watch) {
    self.anchors_.erase(watch.library.get());
    self.collector.end(watch);
  };
  anchors_[library] =
      &collector.watch(anchor, {.finalize = finalize, .library = library->shared_from_this()});
  return anchor;
}

napi_value NodeRuntime::make_error(const Error& error) const {
  const std::string_view message = error.message;
  try {
    return ask(Helper::make_error, {api.string(class_name(error.kind)), api.string(message),
                                    api.make(napi_create_bigint_int64, error.code),
                                    api.string(message.substr(error.reason_at))});
  } catch (const Interrupted&) {
    return api.take_exception();
  }
}

/// Node-API refers only to objects, so the value goes in an array.
void* NodeRuntime::keep(napi_value value) const {
  napi_value holder = api.array();
  if (value != nullptr) api.append(holder, value);
  return api.reference(holder);
}

napi_value NodeRuntime::take_kept(void* kept) const {
  if (kept == this) return api.undefined();
  auto* holder = static_cast<napi_ref>(kept);
  napi_value value = api.make(napi_get_element, api.value_of(holder), 0U);
  api.drop(holder);
  return value != nullptr ? value : api.undefined();
}

void NodeRuntime::count_async_call(int change) {
  async_calls_ += static_cast<std::size_t>(change);
  if (async_calls_ == (change > 0 ? 1 : 0)) mailbox.keep_loop_alive(change > 0);
}

void* NodeRuntime::unlock() {
  visitors_.begin_stay();
  return this;
}

void NodeRuntime::relock(void* /*token*/) {
  const std::optional<Error> refusal = visitors_.end_stay();
  if (!refusal) [[likely]]
    return;
  Invocation* call = current_thread().invocation;
  if (call != nullptr && call->can_raise && call->exception == nullptr)
    call->exception = make_exception(*refusal);
}

Runtime::Entry NodeRuntime::enter() { return {.refusal = is_closed() ? shutting_down : ""}; }

std::string_view NodeRuntime::hand_over(const Callback& callback, FunctionRef<void(bool)> work) {
  return visitors_.visit(callback.plan->name, FunctionReference(callback.function).is_argument(),
                         work);
}

/// Once no script can run, the runtime itself stands for every exception.
HostException NodeRuntime::make_exception(const Error& error) {
  if (is_closed()) return this;
  const HandleScope scope(api);
  return keep(make_error(error));
}

void NodeRuntime::report(HostException exception, const std::string& source) {
  if (is_closed()) {
    if (!std::exchange(has_reported_closing_, true))
      (void)std::fputs(text("isthmus: {} was not run: {}\n", source, shutting_down).c_str(),
                       stderr);
    if (auto* holder = static_cast<napi_ref>(exception); exception != this) api.drop(holder);
    return;
  }
  tell(Helper::report,
       [&] { return std::array<napi_value, 5>{take_kept(exception), api.string(source)}; });
  if (buffers.can_shrink()) (void)buffers.restore_shrunk();
}

void NodeRuntime::forget_function(void* function) {
  napi_ref weak = FunctionReference(function).weak();
  if (phase_ != Phase::gone) api.drop(weak);
}

void NodeRuntime::forget(HandleState& handle, bool has_pins) {
  if (phase_ == Phase::gone) return;
  if (has_pins) {
    tell(Helper::drop_pins, [&] {
      const auto [object, core] = pin_holders(*this, &handle);
      return std::array<napi_value, 5>{object, core};
    });
  }
  HandleBox& box = box_of(handle);
  box.needs_watch = false;
  if (box.watch != nullptr) collector.end(*std::exchange(box.watch, nullptr));
}

void NodeRuntime::move_pin(std::uintptr_t key, HandleState* from, HandleState* to) {
  tell(Helper::move_pin, [&] {
    const auto [from_object, from_core] = pin_holders(*this, from);
    const auto [to_object, to_core] = pin_holders(*this, to);
    return std::array{api.number(key), from_object, from_core, to_object, to_core};
  });
}

void NodeRuntime::drop_pin(std::uintptr_t key, HandleState* from) {
  tell(Helper::drop_pin, [&] {
    const auto [object, core] = pin_holders(*this, from);
    return std::array<napi_value, 5>{api.number(key), object, core};
  });
}

}  // namespace isthmus::node
