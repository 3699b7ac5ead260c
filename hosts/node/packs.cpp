#include "node/packs.hpp"

#include "marshal/binding_call.hpp"
#include "node/descriptions.hpp"
#include "node/request.hpp"

namespace isthmus::node {
namespace {

struct Packs {
  using Host = node::Host;
  static constexpr bool strings_are_bytes = false;

  const char* class_of(Host& /*host*/, Value value) const {
    const bool may_be_instance =
        value.tag() == Tag::other || value.tag() == Tag::list || value.tag() == Tag::record;
    return may_be_instance ? address_from<const char>(Helper::pack_class_of, value) : nullptr;
  }

  [[nodiscard]] NativeState* peek_state(Value /*receiver*/) const { return receiver_state; }

  NativeState* state_of(Host& /*host*/, Value instance) const {
    if (auto* found = address_from<NativeState>(Helper::state_of, instance)) return found;
    auto state = std::make_unique<NativeState>();
    const auto finalize = [](NodeRuntime& owner, Watch& watch) {
      NativeState::drop(static_cast<NativeState*>(watch.subject));
      owner.collector.end(watch);
    };
    runtime.collector.watch(instance.js(), {finalize, state.get()});
    NativeState* watched = state.release();
    runtime.ask(Helper::keep_state, {instance.js(), runtime.api.address(watched)});
    return watched;
  }

  Value helper(Host& /*host*/, PackHelper helper) const {
    constexpr std::array helpers{Helper::get_field, Helper::set_field, Helper::write_output};
    return {Tag::function, 0, runtime.helper(helpers[static_cast<std::size_t>(helper)])};
  }

  void append(Host& host, Value list, std::span<const Value> items) const {
    std::array<napi_value, 32> given;
    std::ranges::transform(items, given.begin(), [&](Value item) { return host.js_of(item); });
    host.append(list, std::span(given).first(items.size()));
  }

  template <typename T>
  [[nodiscard]] T* address_from(Helper helper, Value value) const {
    double address = 0;
    napi_get_value_double(runtime.api.env(), runtime.ask(helper, {value.js()}), &address);
    return Value::of_number(address).as<T>();
  }

  NodeRuntime& runtime;
  NativeState* receiver_state;
};

napi_value describe_entry(Api api, const packs::Entry& entry, const packs::Joined& joined) {
  return api.object(
      {{"name", api.string(entry.name)},
       {"localName", api.string(entry.local_name)},
       {"isNative", api.boolean(entry.native != nullptr)},
       {"overridesScript", api.boolean(entry.overrides_script)},
       {"mayTakeReceiver", api.boolean(entry.may_take_receiver())},
       {"needsReceiver", api.boolean(entry.needs_receiver())},
       {"dynamic", api.address(entry.is_typed() ? nullptr : &DynamicBinding::of(entry, joined))}});
}

napi_value run_binding(NodeRuntime& runtime, Operation& operation, napi_value receiver,
                       std::span<const napi_value> given) {
  const auto& cells = runtime.exchange->values;
  const DynamicBinding& binding = *Value::of(cells[0]).as<const DynamicBinding>();
  const char* class_name = Value::of(cells[1]).as<const char>();
  const Value state = Value::of(cells[2]);
  runtime.sweep_if_due();

  Host host(runtime, operation);
  Packs packs{runtime, state.as<NativeState>()};
  BindingCall call(packs, host, runtime, *operation.scratch, binding, class_name);
  if (state.number() < 0) [[unlikely]] {
    // The package passes it here, since `this` would have become an object.
    const Value came = host.classify(given[0]);
    return call.refuse_receiver(&came);
  }
  const std::size_t count = given.size() + (class_name != nullptr ? 1 : 0);
  const std::span values = allocate_values(*operation.scratch, count);
  Value* next = values.data();
  if (class_name != nullptr) *next++ = {Tag::other, 0, receiver};
  for (napi_value each : given) *next++ = host.classify(each);
  return call.run(Host::Arguments(values));
}

}  // namespace

napi_value describe_pack(NodeRuntime& runtime, const LinkedPack& pack) {
  const Api api = runtime.api;
  napi_value entries = api.array();
  for (const packs::Entry& entry : pack.joined.entries)
    api.append(entries, describe_entry(api, entry, pack.joined));
  napi_value dependencies = api.array();
  for (const auto& [id, file] : pack.dependencies)
    api.append(dependencies, api.object({{"id", api.string(id)}, {"file", api.string(file)}}));
  return api.object({{"id", api.string(pack.id)},
                     {"identity", api.string(pack.identity)},
                     {"scriptPath", api.string(pack.script_path)},
                     {"script", api.string(pack.script)},
                     {"dependencies", dependencies},
                     {"entries", entries},
                     {"typed", describe_library(runtime, *pack.library)}});
}

napi_value call_binding(napi_env env, napi_callback_info info) {
  napi_value receiver = nullptr;
  Passed<3> passed(env, info, &receiver);
  NodeRuntime& runtime = passed.runtime();
  Pending pending;
  napi_value result = nullptr;
  try {
    Scratch scratch;
    Operation operation{&scratch, &pending};
    result = run_binding(runtime, operation, receiver, passed.all(scratch));
  } catch (const std::bad_alloc&) {
    pending.note_failed_allocation(runtime);
  }
  if (result == nullptr && pending) napi_throw(env, pending.take(runtime));
  return result;
}

}  // namespace isthmus::node
