// One Node environment, the main one or a worker's, as the engine sees it.
#pragma once

#include <array>
#include <new>
#include <unordered_map>

#include "marshal/library.hpp"
#include "marshal/runtime.hpp"
#include "node/buffers.hpp"
#include "node/collector.hpp"
#include "node/exchange.hpp"
#include "node/in_place.hpp"
#include "node/mailbox.hpp"
#include "node/pool.hpp"
#include "node/visitors.hpp"

namespace isthmus::node {

/// What the package does for the addon, in `helpers.js`.
enum class Helper : std::uint8_t {
  classify,
  describe,
  is_out_of_bounds,
  entries,
  to_json,
  identify,
  read_callable,
  make_anchor,
  make_object,
  make_view,
  make_handle,
  revive_handle,
  make_guard,
  make_pointer,
  make_callable,
  make_error,
  core_of,
  lock,
  pin,
  unpin,
  pinned,
  move_pin,
  drop_pin,
  drop_pins,
  make_garbage,
  pack_class_of,
  state_of,
  keep_state,
  get_field,
  set_field,
  write_output,
  append,
  empty_nursery,
  report,
};

constexpr std::array helper_names{
    "classify",     "describe",    "isOutOfBounds", "entries",   "toJson",     "identify",
    "readCallable", "makeAnchor",  "makeObject",    "makeView",  "makeHandle", "reviveHandle",
    "makeGuard",    "makePointer", "makeCallable",  "makeError", "coreOf",     "lock",
    "pin",          "unpin",       "pinned",        "movePin",   "dropPin",    "dropPins",
    "makeGarbage",  "packClassOf", "stateOf",       "keepState", "getField",   "setField",
    "writeOutput",  "append",      "emptyNursery",  "report"};
static_assert(helper_names.size() == static_cast<std::size_t>(Helper::report) + 1);

/// A helper has failed, with its exception pending: there is no memory or no stack left, or the
/// worker is ending. The engine unwinds from it as from any failed allocation.
struct Interrupted : std::bad_alloc {};

/// `Callback::function`: a weak reference, or the argument itself of a synchronous call.
class FunctionReference {
 public:
  explicit FunctionReference(void* word) : word_(reinterpret_cast<std::uintptr_t>(word)) {}

  [[nodiscard]] static void* to_argument(napi_value function) {
    return reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(function) | 1);
  }
  [[nodiscard]] bool is_argument() const { return (word_ & 1) != 0; }
  [[nodiscard]] napi_ref weak() const {
    return is_argument() ? nullptr : reinterpret_cast<napi_ref>(word_);
  }
  /// Null if it has been collected.
  [[nodiscard]] napi_value get(Api api) const {
    return is_argument() ? reinterpret_cast<napi_value>(word_ - 1) : api.value_of(weak());
  }

 private:
  std::uintptr_t word_;
};

class NodeRuntime final : public Runtime {
 public:
  explicit NodeRuntime(napi_env env);

  /// It lasts until the environment ends.
  [[nodiscard]] static NodeRuntime& start(napi_env env);
  void take_helpers(napi_value helpers);
  /// The last moment at which callbacks can run.
  void begin_exit();

  [[nodiscard]] napi_value helper(Helper wanted) const {
    return api.value_of(helpers_[static_cast<std::size_t>(wanted)]);
  }
  /// Throws `Interrupted` if the helper fails.
  napi_value ask(Helper helper, std::initializer_list<napi_value> arguments) const;
  /// An object that keeps the library alive, and holds its classes.
  [[nodiscard]] napi_value anchor_of(Library* library);
  /// Null if not even that can be made.
  [[nodiscard]] napi_value make_error(const Error& error) const;
  /// Takes any value, for the engine to carry.
  [[nodiscard]] void* keep(napi_value value) const;
  [[nodiscard]] napi_value take_kept(void* kept) const;

  /// At the start of an operation, unless that is a helper's, in the middle of another.
  void sweep_if_due() {
    if (running_helpers_ == 0) collector.sweep_if_due();
  }
  void count_async_call(int change);
  [[nodiscard]] bool is_closed() const { return phase_ != Phase::running; }
  [[nodiscard]] napi_value exchange_buffer() const { return api.value_of(exchange_buffer_); }

  void* unlock() override;
  void relock(void* token) override;
  Entry enter() override;
  void leave(const Entry& /*entry*/) override {}
  [[nodiscard]] bool is_own_thread() const override { return this_thread_id() == sole_thread; }
  std::string_view hand_over(const Callback& callback, FunctionRef<void(bool)> work) override;
  void work_while_waiting() override { mailbox.wait_and_open(); }
  void resume_later(void* waiter) override;

  Served serve_fast(const Callback& callback, void* entry, const std::byte* record,
                    std::byte* result) override;
  HostException serve(const Callback& callback, Frame& frame, Call& call, void* returned) override;
  Invocation& secure(FastCall& call) override;
  HostException make_exception(const Error& error) override;
  void report(HostException exception, const std::string& source) override;

  void forget_function(void* function) override;
  void forget(HandleState& handle, bool has_pins) override;
  void move_pin(std::uintptr_t key, HandleState* from, HandleState* to) override;
  void drop_pin(std::uintptr_t key, HandleState* from) override;
  void end_with_process() override;

  const Api api;
  Exchange* exchange = nullptr;
  InPlace in_place;
  Collector collector{api, *this};
  BufferPins buffers{api};
  Mailbox mailbox{api};
  const std::shared_ptr<Pool> pool = std::make_shared<Pool>();

 private:
  enum class Phase : std::uint8_t {
    running,
    closing,  ///< No script can run.
    gone,     ///< Nor can Node-API be called.
  };

  void close();
  void await_async_calls();
  /// For a helper whose failure only keeps something alive for longer.
  void tell(Helper helper, FunctionRef<std::array<napi_value, 5>()> arguments) const;

  Phase phase_ = Phase::running;
  bool has_reported_closing_ = false;
  Visitors visitors_{mailbox};
  std::size_t async_calls_ = 0;
  mutable std::size_t running_helpers_ = 0;
  napi_ref exchange_buffer_ = nullptr;
  std::array<napi_ref, helper_names.size()> helpers_{};
  std::unordered_map<const Library*, Watch*> anchors_;
};

}  // namespace isthmus::node
