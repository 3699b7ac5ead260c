// Node's primitives for the marshaller.
#pragma once

#include <optional>
#include <span>

#include "marshal/marshaller.hpp"
#include "node/objects.hpp"
#include "node/runtime.hpp"
#include "node/text.hpp"
#include "support/unicode.hpp"

namespace isthmus::node {

/// An error waits here until every clean-up has run, since Node-API does little while one is
/// thrown.
struct Pending {
  std::optional<Error> error;
  napi_value exception = nullptr;

  explicit operator bool() const { return error || exception != nullptr; }
  /// The value to throw.
  [[nodiscard]] napi_value take(const NodeRuntime& runtime);
  /// For `catch (const std::bad_alloc&)`.
  void note_failed_allocation(const NodeRuntime& runtime);
};

/// How long the scratch of a host's operation lasts.
enum class Reach : std::uint8_t {
  entry,     ///< No longer than the `HandleScope`, which keeps every value alive.
  callback,  ///< Past it.
  async,     ///< Over turns of the event loop.
};

/// What a host works within.
struct Operation {
  Scratch* scratch = nullptr;
  Pending* pending = nullptr;  ///< Null in a fast tier, which raises nothing.
  Reach reach = Reach::entry;
  std::uint8_t callbacks = 0;  ///< That have left their values in the entry's `HandleScope`.
  std::uint32_t spilled = 0;   ///< How much of `Exchange::spill` its results take.
};

/// Two words, since a fast tier copies it.
class Host {
 public:
  using Value = node::Value;
  using Made = Value;
  using Return = napi_value;
  using Arguments = std::span<const Value>;

  /// A `napi_value` is a word, so they are all left to the `HandleScope` of the entry.
  struct Scope {
    explicit Scope(Host& /*host*/) {}
  };

  static constexpr std::size_t first_index = 0;
  static constexpr bool raises_by_jump = false;
  static constexpr bool u64_keeps_bits = false;
  static constexpr bool has_big_integers = true;
  static constexpr bool sees_captures = false;

  Host(NodeRuntime& runtime, Operation& own) : runtime_(runtime), operation_(own) {}

  [[nodiscard]] NodeRuntime& runtime() const { return runtime_; }
  [[nodiscard]] Api api() const { return runtime_.api; }
  [[nodiscard]] Value classify(napi_value js) const;
  [[nodiscard]] napi_value js_of(Value value) const {
    return value.js() != nullptr ? value.js() : make_js(value);
  }

  static bool is_null(Value value) {
    return value.tag() == Tag::null || value.tag() == Tag::undefined;
  }
  static bool is_undefined(Value value) { return value.tag() == Tag::undefined; }
  static bool is_bigint(Value value) { return value.tag() == Tag::big || value.tag() == Tag::wide; }
  static bool peek_integer(Value value, std::int64_t& integer) {
    if (value.tag() == Tag::small || value.tag() == Tag::big) [[likely]]
      return integer = value.payload, true;
    if (value.tag() != Tag::number || !(std::abs(value.number()) <= highest_safe_integer))
      return false;
    integer = static_cast<std::int64_t>(value.number());
    return static_cast<double>(integer) == value.number();
  }
  static bool peek_real(Value value, double& real) {
    if (value.tag() == Tag::number) [[likely]]
      return real = value.number(), true;
    return real = static_cast<double>(value.payload), value.tag() == Tag::small;
  }
  static bool peek_boolean(Value value, bool& truth) {
    truth = value.payload != 0;
    return value.tag() == Tag::boolean;
  }
  static bool peek_pointer(Value value, void*& address) {
    if (value.tag() == Tag::pointer) address = reinterpret_cast<void*>(value.payload);
    return value.tag() == Tag::pointer;
  }
  bool peek_text(Value value, std::string_view& text) const {
    return value.tag() == Tag::text && encode(runtime_, value.js(), *operation_.scratch, text);
  }
  /// An empty one may have lost its memory, which only reading can tell.
  bool peek_buffer(Value value, const Type& element, BufferView& view) const {
    if (value.tag() == Tag::run) return view = view_run(value, element), true;
    return value.tag() == Tag::view && view_typed_array(api(), value.js(), view, nullptr) &&
           view.size > 0;
  }
  static Object* object_of(Value value) {
    if (value.tag() == Tag::object) return value.as<Object>();
    return value.tag() == Tag::handle ? value.as<HandleState>()->fields : nullptr;
  }
  static HandleState* handle_of(Value value) {
    return value.tag() == Tag::handle ? value.as<HandleState>() : nullptr;
  }

  Read read_integer(Value value, Integer& integer) const;
  Read read_real(Value value, long double& real) const;
  static Read read_boolean(Value value, bool& truth) {
    return peek_boolean(value, truth) ? Read::done : Read::mismatch;
  }
  Read read_text(Value value, Scratch& scratch, std::string_view& text) const;
  Read read_buffer(Value value, const Type& element, Scratch& scratch, BufferView& view) const;
  static bool is_buffer(Value value) { return value.tag() == Tag::view || value.tag() == Tag::run; }
  [[nodiscard]] std::optional<std::size_t> list_size(Value value) const;
  Made list_item(Value list, std::size_t index);
  static bool is_record(Value value) { return value.tag() == Tag::record; }
  bool for_each_entry(Value record, FunctionRef<bool(std::string_view, Value)> visit);
  static bool is_function(Value value) {
    return value.tag() == Tag::function || value.tag() == Tag::callable;
  }
  const Plan* callable_of(Value value, void*& address) const;
  bool identify(Value function, Identity& identity) const;
  [[nodiscard]] void* reference(Value function, Lifetime lifetime) const {
    return lifetime == Lifetime::scoped && operation_.reach == Reach::entry
               ? FunctionReference::to_argument(function.js())
               : api().reference(function.js(), false);
  }
  [[nodiscard]] std::string describe(Value value) const;
  Made to_json(Value value);

  static Made make_undefined() { return {Tag::undefined}; }
  static Made make_null() { return {Tag::null}; }
  static Made make_boolean(bool truth) { return Value::of_number(truth ? 1 : 0, Tag::boolean); }
  static Made make_integer(std::int64_t integer) {
    if (static_cast<std::int32_t>(integer) == integer) [[likely]]
      return {Tag::small, integer};
    return integer >= -highest_safe_integer && integer <= highest_safe_integer
               ? Value::of_number(static_cast<double>(integer))
               : Value{Tag::big, integer};
  }
  static Made make_unsigned(std::uint64_t integer) {
    const auto word = static_cast<std::int64_t>(integer);
    return word >= 0 ? make_integer(word) : Value{Tag::unsigned_big, word};
  }
  [[nodiscard]] Made make_wide(const Integer& integer) const {
    const auto word = static_cast<std::int64_t>(integer.bits);
    if (integer == Integer::of(word)) return {Tag::big, word};
    return integer.bits >> 64 == 0 ? Value{Tag::unsigned_big, word} : make_widest(api(), integer);
  }
  static Made make_real(double real) { return Value::of_number(real); }
  Made make_text(std::string_view text) {
    return text.size() - 1 < 64 && is_ascii(text)
               ? Made{Tag::text, 0, api().make(napi_create_string_latin1, text.data(), text.size())}
               : make_any_text(text);
  }
  Made make_c_text(const char* text) {
    const auto length = short_ascii_length(text);
    return length ? Made{Tag::text, 0, api().make(napi_create_string_latin1, text, *length)}
                  : make_text(text);
  }
  Made make_bytes(std::string_view bytes);
  static Made make_pointer(void* address) {
    return {Tag::pointer, reinterpret_cast<std::intptr_t>(address)};
  }
  Made make_list(std::size_t count);
  void set_item(Value list, std::size_t index, Made item) const;
  void append(Value list, std::span<const napi_value> items) const;
  static void note_gap(Value /*list*/, std::size_t /*count*/) {}

  // objects.cpp
  Made make_object(Library* library, const Type& type, std::size_t count, bool is_buffer);
  Made make_view(Library* library, const Type& type, bool is_buffer, const Value* viewed);
  Made make_handle(Library& library, const Handle& type);
  Made object_for(HandleState& handle);
  Made make_callable(const Plan& plan, void* address);
  Made make_guard(Value function, Callback& callback);
  static void* guarded_address(Value value) {
    return value.tag() == Tag::guard ? value.as<Callback>()->trampoline.address() : nullptr;
  }
  [[nodiscard]] bool can_lock(Value value) const;
  Made lock_buffer(Value value);
  void pin(Value owner, std::uintptr_t key, Value value);
  void pin_globally(std::uintptr_t key, Value value);
  void unpin(Value owner, std::uintptr_t key);
  Made pinned(Value owner, std::uintptr_t key);

  static void reserve(std::size_t /*count*/) {}
  static Made share(Value value) { return value; }
  Held hold(Scratch& scratch, Value value);
  [[nodiscard]] Made recall(Held held) const;

  Read call(Value function, std::span<Made> arguments, std::span<Made> results);
  Return give(std::span<Made> row);
  static Return failed() { return nullptr; }
  void raise(const Error& error) { *operation_.pending = {error}; }
  void rethrow(HostException exception) {
    *operation_.pending = {{}, runtime_.take_kept(exception)};
  }

 protected:
  [[nodiscard]] Operation& operation() const { return operation_; }
  /// The wrapper has filled it with elements of the parameter's own type.
  static BufferView view_run(Value run, const Type& element) {
    auto* data = run.as<std::byte>();
    return {.data = data,
            .size = read<std::uint32_t>(data - sizeof(std::uint32_t)),
            .is_immutable = true,
            .has_layout = true,
            .scalar = element.scalar};
  }

 private:
  /// False unless it is a buffer that still has its memory. `store` is its `ArrayBuffer`.
  [[nodiscard]] bool view_intact(Value value, BufferView& view, napi_value& store) const;
  Made make_any_text(std::string_view text);
  static Made make_widest(Api api, const Integer& integer);
  [[nodiscard]] napi_value make_js(Value value) const;
  /// Runs a helper that leaves the kind of its answer in `Exchange::reply`.
  [[nodiscard]] Made ask(Helper helper, std::initializer_list<napi_value> arguments) const;
  /// For a value of `size` bytes, which Node-API gives as null if that is too many.
  Made checked(Tag tag, napi_value made, std::size_t size);
  /// A script has run, and `outcome` is null if it threw.
  bool survived(napi_value outcome);

  NodeRuntime& runtime_;
  Operation& operation_;
};

using Marshaller = isthmus::Marshaller<Host>;
using Work = FunctionRef<napi_value(Marshaller&, Host&)>;

/// Does `work`, then its clean-ups, and only then sets `Exchange::outcome`. It throws nothing.
[[nodiscard]] napi_value attempt(NodeRuntime& runtime, Work work);
/// The body of a native function: `work`, then its clean-ups, and only then its error.
napi_value marshal(NodeRuntime& runtime, Work work);

/// Left unset.
inline std::span<Value> allocate_values(Scratch& scratch, std::size_t count) {
  return {reinterpret_cast<Value*>(scratch.allocate(count * sizeof(Value), alignof(Value))), count};
}

/// For work that gives one value.
inline napi_value give_one(const Host& host, Host::Made made) {
  return made ? host.js_of(made) : Host::failed();
}

}  // namespace isthmus::node

extern template class isthmus::Marshaller<isthmus::node::Host>;
