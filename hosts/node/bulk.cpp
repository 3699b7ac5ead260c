#include "node/bulk.hpp"

#include "marshal/rules/bulk.hpp"
#include "node/request.hpp"

namespace isthmus::node {
namespace {

enum MapArgument : std::uint8_t { plan_at, pointer_at, maker_at, out_at, threads_at, values_at };

class TypedArrays : public ByteArrays<Host> {
 public:
  TypedArrays(Host& host, napi_value maker, bool can_scripts_run)
      : ByteArrays(host), maker_(maker), can_scripts_run_(can_scripts_run) {}

  /// While no script can run, no array can be detached or shrunk, and so none is pinned.
  Read view(Value value, const Type& element, Scratch& scratch, ArrayView& view) const {
    BufferView typed;
    if (can_scripts_run_ || !host().peek_buffer(value, element, typed))
      return ByteArrays::view(value, element, scratch, view);
    view = array_of(typed);
    return Read::done;
  }

  static bool has_own(const Type& element) { return element.is_word(); }

  /// The package makes it, since Node-API ends the process if it has no memory for one.
  Value make(const ColumnPlan& column, const RowTable& table, Scratch& /*scratch*/,
             std::byte*& data) const {
    const Api api = host().api();
    const Scalar scalar = column.element->scalar;
    const std::array arguments{api.string(name_of(scalar == Scalar::boolean ? Scalar::u8 : scalar)),
                               api.number(table.count())};
    napi_value array =
        api.make(napi_call_function, api.undefined(), maker_, arguments.size(), arguments.data());
    BufferView view;
    if (array == nullptr || !view_typed_array(api, array, view, nullptr)) throw Interrupted();
    data = view.data;
    return {Tag::view, 0, array};
  }

  void raise_at(const Error& error, std::size_t index) const {
    const Api api = host().api();
    napi_value exception = host().runtime().make_error(error);
    napi_set_named_property(api.env(), exception, "index", api.number(index));
    host().rethrow(host().runtime().keep(exception));
  }

 private:
  napi_value maker_;
  bool can_scripts_run_;
};

Value classify_for_map(const Host& host, napi_value js) {
  bool is_typed_array = false;
  napi_is_typedarray(host.api().env(), js, &is_typed_array);
  return is_typed_array ? Value{Tag::view, 0, js} : host.classify(js);
}

napi_value map_given(Marshaller& marshaller, Host& host, std::span<const napi_value> given) {
  const std::span values = allocate_values(marshaller.scratch(), given.size());
  bool has_getters = false;
  for (std::size_t index = 0; index < given.size(); ++index) {
    if (index == maker_at) continue;
    values[index] =
        index < out_at ? host.classify(given[index]) : classify_for_map(host, given[index]);
    has_getters |= values[index].tag() == Tag::list || values[index].tag() == Tag::record;
  }
  host.runtime().sweep_if_due();
  const Plan& plan = *values[plan_at].as<const Plan>();
  void* address = plan.address;
  Host::peek_pointer(values[pointer_at], address);
  TypedArrays arrays(host, given[maker_at], has_getters || host.runtime().live_callbacks > 0);
  Mapper mapper(marshaller, arrays, plan, address);
  Host::Arguments arguments = values.subspan(values_at);
  if (mapper.ends_with_options(arguments)) {
    if (!mapper.set_options(arguments.back())) return Host::failed();
    arguments = arguments.first(arguments.size() - 1);
  }
  return mapper.set_option("out", values[out_at]) &&
                 mapper.set_option("threads", values[threads_at])
             ? mapper.map(arguments)
             : Host::failed();
}

constexpr std::size_t most_usual_values = 4;

/// `(count, numbers, ...values, out)`, with `most_usual_values` values. A bit of `numbers` marks
/// each that is a number; the package has seen that the rest are typed arrays of the kinds that the
/// general way took before, each of `count` elements. Gives `out`, or nothing if it declines.
void map_usually(const DirectCall& call) {
  const auto& plan = call.subject<const Plan>();
  auto& runtime = static_cast<NodeRuntime&>(*plan.runtime);
  napi_env env = runtime.api.env();
  std::uint32_t count = 0;
  std::uint32_t numbers = 0;
  napi_get_value_uint32(env, call[0], &count);
  napi_get_value_uint32(env, call[1], &numbers);
  napi_value out = call[2 + most_usual_values];
  std::array<Cursor, most_usual_values + 1> columns;
  std::array<std::uint64_t, most_usual_values> singles;
  for (std::size_t index = 0; index <= plan.visible; ++index) {
    const ColumnPlan& column = plan.bulk->columns[index];
    napi_value value = index < plan.visible ? call[2 + index] : out;
    if (((numbers >> index) & 1) == 0) {
      columns[index] = {runtime.in_place.elements_of(runtime.api, value), column.size};
      continue;
    }
    Operation operation;
    Host host(runtime, operation);
    columns[index] = {reinterpret_cast<std::byte*>(&singles[index]), 0};
    if (column.size > sizeof singles[index] ||
        !put_usual_scalar(host, *column.element, host.classify(value), columns[index].at))
      return;
  }
  if (run_usual_rows(plan, {columns.data(), plan.visible + 1}, count)) call.give(out);
}

}  // namespace

napi_value make_usual_map(napi_env /*env*/, napi_callback_info /*info*/) {
  return InPlace::make_function(map_usually);
}

napi_value map_function(napi_env env, napi_callback_info info) {
  Passed<values_at + 3> passed(env, info);
  return marshal(passed.runtime(), [&](Marshaller& marshaller, Host& host) {
    return map_given(marshaller, host, passed.all(marshaller.scratch()));
  });
}

}  // namespace isthmus::node
