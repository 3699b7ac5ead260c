// Reading and making JavaScript's own values.
#include "node/host.hpp"

#include <cmath>

namespace isthmus::node {
namespace {

struct HeldValue {
  Value value;
  napi_ref reference;
};

/// The items of a new list that are yet to go into it. One call appends many.
struct Batch {
  static constexpr std::size_t most = 128;

  std::size_t missing;  ///< From the list, these included.
  napi_value* items;
  std::size_t count = 0;
};

}  // namespace

Host::Made Host::ask(Helper helper, std::initializer_list<napi_value> arguments) const {
  napi_value answer = runtime_.ask(helper, arguments);
  return Value::of(runtime_.exchange->reply, answer);
}

Value Host::classify(napi_value js) const {
  if (std::int32_t small = 0; runtime_.in_place.peek_small(js, small)) [[likely]]
    return Value::of_number(small).with(js);
  napi_env env = api().env();
  if (double number = 0; napi_get_value_double(env, js, &number) == napi_ok) [[likely]]
    return Value::of_number(number).with(js);
  napi_valuetype type = napi_undefined;
  napi_typeof(env, js, &type);
  bool truth = false;
  std::int64_t word = 0;
  switch (type) {
    case napi_undefined: return make_undefined();
    case napi_null: return make_null();
    case napi_string: return {Tag::text, 0, js};
    case napi_boolean: return napi_get_value_bool(env, js, &truth), make_boolean(truth);
    case napi_bigint:
      napi_get_value_bigint_int64(env, js, &word, &truth);
      return {truth ? Tag::big : Tag::wide, word, js};
    default: return ask(Helper::classify, {js});
  }
}

napi_value Host::make_js(Value value) const {
  const Api node = api();
  switch (value.tag()) {
    case Tag::small: return node.make(napi_create_int32, static_cast<std::int32_t>(value.payload));
    case Tag::number: return node.number(value.number());
    case Tag::null: return node.make(napi_get_null);
    case Tag::boolean: return node.boolean(value.payload != 0);
    case Tag::big: return node.make(napi_create_bigint_int64, value.payload);
    case Tag::unsigned_big:
      return node.make(napi_create_bigint_uint64, static_cast<std::uint64_t>(value.payload));
    case Tag::pointer:
      return runtime_.ask(Helper::make_pointer,
                          {node.make(napi_create_bigint_int64, value.payload)});
    default: return node.undefined();
  }
}

Read Host::read_integer(Value value, Integer& integer) const {
  if (std::int64_t word = 0; peek_integer(value, word)) {
    integer = Integer::of(word);
    return Read::done;
  }
  if (value.tag() == Tag::wide) {
    std::array<std::uint64_t, 2> words{};
    std::size_t count = words.size();
    int sign = 0;
    napi_get_value_bigint_words(api().env(), value.js(), &sign, &count, words.data());
    const auto magnitude = read<Uint128>(words.data());
    integer = {sign != 0 ? -magnitude : magnitude, sign != 0};
    return count > words.size() || (sign != 0 && magnitude > Uint128{1} << 127) ? Read::invalid
                                                                                : Read::done;
  }
  double real = 0;
  if (!peek_real(value, real) || !std::isfinite(real) || std::trunc(real) != real)
    return Read::mismatch;
  if (real < -0x1p127 || real >= 0x1p128) return Read::invalid;
  integer = real < 0 ? Integer::of(static_cast<Int128>(real)) : Integer{static_cast<Uint128>(real)};
  return Read::inexact;
}

Read Host::read_real(Value value, long double& real) const {
  if (double number = 0; peek_real(value, number)) return real = number, Read::done;
  Integer integer;
  const Read read = read_integer(value, integer);
  real = integer.to_real();
  return read;
}

/// Node-API shows a view that is out of bounds as an empty one.
bool Host::view_intact(Value value, BufferView& view, napi_value& store) const {
  if (!is_buffer(value) || !view_any(api(), value.js(), view, store)) return false;
  bool is_out = false;
  if (view.size == 0 && is_resizable(api(), store))
    napi_get_value_bool(api().env(), runtime_.ask(Helper::is_out_of_bounds, {value.js()}), &is_out);
  return !is_out;
}

/// Bytes serve as text, for names that are not UTF-8.
Read Host::read_text(Value value, Scratch& scratch, std::string_view& text) const {
  if (value.tag() == Tag::text)
    return encode(runtime_, value.js(), scratch, text) ? Read::done : Read::invalid;
  BufferView view;
  napi_value store = nullptr;
  if (!view_intact(value, view, store) || view.scalar != Scalar::u8) return Read::mismatch;
  std::byte* copy = scratch.allocate(view.size + 1, 1, true);
  std::copy_n(view.data, view.size, copy);
  text = {reinterpret_cast<const char*>(copy), view.size};
  return Read::done;
}

Read Host::read_buffer(Value value, const Type& element, Scratch& scratch, BufferView& view) const {
  if (value.tag() == Tag::run) return view = view_run(value, element), Read::done;
  napi_value store = nullptr;
  if (!view_intact(value, view, store)) return Read::mismatch;
  const bool can_shrink = is_resizable(api(), store);
  if (can_shrink && operation_.reach == Reach::async) return Read::mismatch;
  runtime_.buffers.pin(store, view, can_shrink, scratch);
  return Read::done;
}

std::optional<std::size_t> Host::list_size(Value value) const {
  std::uint32_t length = 0;
  if (value.tag() != Tag::list ||
      napi_get_array_length(api().env(), value.js(), &length) != napi_ok)
    return std::nullopt;
  return length;
}

bool Host::survived(napi_value outcome) {
  if (outcome == nullptr) [[unlikely]]
    *operation_.pending = {{}, api().take_exception()};
  if (runtime_.buffers.can_shrink()) [[unlikely]] {
    const Result<> whole = runtime_.buffers.restore_shrunk();
    if (!whole && outcome != nullptr) return raise(whole.error()), false;
  }
  return outcome != nullptr;
}

Host::Made Host::list_item(Value list, std::size_t index) {
  napi_value item = api().make(napi_get_element, list.js(), static_cast<std::uint32_t>(index));
  const Value value = item != nullptr ? classify(item) : Value{};
  return survived(item) ? value : Made{};
}

bool Host::for_each_entry(Value record, FunctionRef<bool(std::string_view, Value)> visit) {
  const Value entries{Tag::list, 0, runtime_.ask(Helper::entries, {record.js()})};
  const std::size_t count = list_size(entries).value_or(0);
  for (std::size_t index = 0; index < count; index += 2) {
    std::string_view name;
    encode(runtime_, api().make(napi_get_element, entries.js(), static_cast<std::uint32_t>(index)),
           *operation_.scratch, name);
    const Value value = list_item(entries, index + 1);
    if (!value || !visit(name, value)) return false;
  }
  return survived(entries.js());
}

std::string Host::describe(Value value) const {
  std::string_view description;
  encode(runtime_, runtime_.ask(Helper::describe, {js_of(value)}), *operation_.scratch,
         description);
  return std::string(description);
}

Host::Made Host::to_json(Value value) {
  const Made json = ask(Helper::to_json, {js_of(value)});
  return survived(json.js()) ? json : Made{};
}

Host::Made Host::make_widest(Api api, const Integer& integer) {
  const Uint128 magnitude = integer.is_negative ? -integer.bits : integer.bits;
  const auto words = read<std::array<std::uint64_t, 2>>(&magnitude);
  return {
      Tag::wide, 0,
      api.make(napi_create_bigint_words, integer.is_negative ? 1 : 0, words.size(), words.data())};
}

Host::Made Host::checked(Tag tag, napi_value made, std::size_t size) {
  if (made != nullptr) return {tag, 0, made};
  (void)api().take_exception();
  if (operation_.pending != nullptr)
    raise({ErrorKind::memory,
           text("a result of {} is too long for JavaScript", counted(size, "element"))});
  return {};
}

Host::Made Host::make_any_text(std::string_view text) {
  const std::optional<napi_value> made = decode(api(), text);
  return made ? checked(Tag::text, *made, text.size()) : Made{};
}

Host::Made Host::make_bytes(std::string_view bytes) {
  return checked(
      Tag::view,
      api().make(napi_create_buffer_copy, bytes.size(), bytes.empty() ? "" : bytes.data(), nullptr),
      bytes.size());
}

Host::Made Host::make_list(std::size_t count) {
  constexpr std::size_t longest = 100'000'000;  // V8 aborts soon after.
  Made list = checked(Tag::list, count <= longest ? api().array() : nullptr, count);
  if (!list) return list;
  Scratch& scratch = *operation_.scratch;
  auto* items = scratch.allocate(std::min(count, Batch::most) * sizeof(napi_value), 8);
  const Batch& batch = scratch.make<Batch>(count, reinterpret_cast<napi_value*>(items));
  return Value::of_address(Tag::list, &batch).with(list.js());
}

/// The marshaller sets all of a list's items, in order.
void Host::set_item(Value list, std::size_t /*index*/, Made item) const {
  Batch& batch = *list.as<Batch>();
  batch.items[batch.count++] = js_of(item);
  if (batch.count < std::min(batch.missing, Batch::most)) return;
  batch.missing -= batch.count;
  append(list, {batch.items, std::exchange(batch.count, 0)});
}

void Host::append(Value list, std::span<const napi_value> items) const {
  if (api().make(napi_call_function, list.js(), runtime_.helper(Helper::append), items.size(),
                 items.data()) == nullptr)
    throw Interrupted();
}

Held Host::hold(Scratch& scratch, Value value) {
  auto& held = scratch.make<HeldValue>(value);
  if (operation_.reach == Reach::entry) return &held;
  held.value = value.with(nullptr);
  if (value.tag() < Tag::view) return &held;
  scratch.defer([node = api(), &held] { node.drop(held.reference); });
  held.reference = api().reference(value.js());
  return &held;
}

Host::Made Host::recall(Held held) const {
  const auto [value, reference] = *static_cast<const HeldValue*>(held);
  return reference != nullptr ? value.with(api().value_of(reference)) : value;
}

Read Host::call(Value function, std::span<Made> arguments, std::span<Made> results) {
  std::array<napi_value, fast_limits::shown> few;
  auto* given =
      arguments.size() <= few.size()
          ? few.data()
          : reinterpret_cast<napi_value*>(operation_.scratch->allocate(arguments.size() * 8, 8));
  std::array<std::uintptr_t, fast_limits::shown> slots;
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    const Value each = arguments[index];
    given[index] =
        each.tag() == Tag::small && index < slots.size() && runtime_.in_place.is_checked()
            ? InPlace::make_small(slots[index], each.payload)
            : js_of(each);
  }
  ++runtime_.running_callbacks;
  napi_value returned =
      api().make(napi_call_function, api().undefined(), function.js(), arguments.size(), given);
  --runtime_.running_callbacks;
  const Value value = returned != nullptr && !results.empty() ? classify(returned) : Value{};
  if (!survived(returned)) return Read::raised;
  if (results.size() == 1) results[0] = value;
  if (results.size() <= 1) return Read::done;
  if (list_size(value) != results.size()) return Read::mismatch;
  for (std::size_t index = 0; index < results.size(); ++index) {
    if (!(results[index] = list_item(value, index))) return Read::raised;
  }
  return Read::done;
}

napi_value Host::give(std::span<Made> row) {
  if (row.size() <= 1) return js_of(row.empty() ? Value{} : row[0]);
  const Made list = make_list(row.size());
  for (std::size_t index = 0; index < row.size(); ++index) set_item(list, index, row[index]);
  return list.js();
}

}  // namespace isthmus::node
