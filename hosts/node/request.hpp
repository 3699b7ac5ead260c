// How the package's call of a native function reaches the work that it asks for.
#pragma once

#include <array>
#include <span>
#include <utility>

#include "node/host.hpp"

namespace isthmus::node {

/// What Node-API passes to a function whose data is the runtime. It has room for a `few` values.
template <std::size_t few>
class Passed {
 public:
  Passed(napi_env env, napi_callback_info info, napi_value* receiver = nullptr) : info_(info) {
    napi_get_cb_info(env, info, &count_, few_.data(), receiver, &runtime_);
  }

  [[nodiscard]] NodeRuntime& runtime() const { return *static_cast<NodeRuntime*>(runtime_); }
  [[nodiscard]] std::span<const napi_value> all(Scratch& scratch) {
    if (count_ <= few) return {few_.data(), count_};
    auto* many = reinterpret_cast<napi_value*>(scratch.allocate(count_ * sizeof(napi_value), 8));
    napi_get_cb_info(runtime().api.env(), info_, &count_, many, nullptr, nullptr);
    return {many, count_};
  }

 private:
  napi_callback_info info_;
  std::array<napi_value, few> few_;
  std::size_t count_ = few;
  void* runtime_ = nullptr;
};

/// One call of a native function.
struct Request {
  Marshaller& marshaller;
  Host& host;
  Host::Arguments values;

  Value operator[](std::size_t index) const { return values[index]; }
  template <typename T>
  [[nodiscard]] T& at(std::size_t index) const {
    return *values[index].as<T>();
  }
  [[nodiscard]] NodeRuntime& runtime() const { return host.runtime(); }
  [[nodiscard]] napi_value give(Value made) const { return give_one(host, made); }
  [[nodiscard]] napi_value done(bool is_done) const {
    return is_done ? host.api().undefined() : Host::failed();
  }
  [[nodiscard]] napi_value refuse(const Error& error) const {
    return host.raise(error), Host::failed();
  }
  [[nodiscard]] std::string_view text_at(std::size_t index) const {
    std::string_view text;
    host.peek_text(values[index], text);
    return text;
  }
};

/// The package has put the first arguments in the exchange.
template <napi_value (*work)(const Request&), napi_value (*run)(NodeRuntime&, Work) = marshal>
napi_value entry(napi_env env, napi_callback_info info) {
  Passed<6> passed(env, info);
  NodeRuntime& runtime = passed.runtime();
  return run(runtime, [&](Marshaller& marshaller, Host& host) {
    const std::span given = passed.all(marshaller.scratch());
    const std::span values = allocate_values(marshaller.scratch(), given.size());
    const auto& cells = runtime.exchange->values;
    for (std::size_t index = 0; index < given.size(); ++index) {
      values[index] = index < cells.size() ? Value::of(cells[index], given[index])
                                           : host.classify(given[index]);
    }
    runtime.sweep_if_due();
    return work({marshaller, host, values});
  });
}

/// With the name that the package knows it by.
using NativeFunction = std::pair<const char*, napi_callback>;

}  // namespace isthmus::node
