// Node-API's plainest calls, as expressions. None of them runs a script.
#pragma once

#include <node_api.h>

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <utility>

namespace isthmus::node {

class Api {
 public:
  explicit Api(napi_env env) : env_(env) {}

  [[nodiscard]] napi_env env() const { return env_; }

  /// What `maker` writes through its last parameter; null if it fails.
  template <typename Function, typename... Arguments>
  napi_value make(Function maker, Arguments... arguments) const {
    napi_value made = nullptr;
    maker(env_, arguments..., &made);
    return made;
  }

  [[nodiscard]] napi_value undefined() const { return make(napi_get_undefined); }
  [[nodiscard]] napi_value boolean(bool truth) const { return make(napi_get_boolean, truth); }
  [[nodiscard]] napi_value number(auto value) const {
    return make(napi_create_double, static_cast<double>(value));
  }
  /// Addresses have at most 53 bits, so the package keeps them as numbers.
  [[nodiscard]] napi_value address(const void* pointer) const {
    return number(reinterpret_cast<std::intptr_t>(pointer));
  }
  [[nodiscard]] napi_value string(std::string_view text) const {
    return make(napi_create_string_utf8, text.empty() ? "" : text.data(), text.size());
  }
  [[nodiscard]] napi_value array() const { return make(napi_create_array); }
  void append(napi_value list, napi_value item) const {
    std::uint32_t length = 0;
    napi_get_array_length(env_, list, &length);
    napi_set_element(env_, list, length, item);
  }
  [[nodiscard]] napi_value object(
      std::initializer_list<std::pair<const char*, napi_value>> properties) const {
    napi_value made = make(napi_create_object);
    for (const auto& [name, value] : properties) napi_set_named_property(env_, made, name, value);
    return made;
  }
  [[nodiscard]] napi_value function(napi_callback callback, void* data) const {
    return make(napi_create_function, "", std::size_t{0}, callback, data);
  }

  /// Of a typed array. Asking for them moves them out of V8's heap.
  [[nodiscard]] std::byte* elements_of(napi_value array) const {
    void* data = nullptr;
    napi_get_typedarray_info(env_, array, nullptr, nullptr, &data, nullptr, nullptr);
    return static_cast<std::byte*>(data);
  }

  /// To an object or a function.
  [[nodiscard]] napi_ref reference(napi_value value, bool is_strong = true) const {
    napi_ref made = nullptr;
    napi_create_reference(env_, value, is_strong ? 1 : 0, &made);
    return made;
  }
  /// Null once a weak reference's object has been collected.
  [[nodiscard]] napi_value value_of(napi_ref reference) const {
    return reference != nullptr ? make(napi_get_reference_value, reference) : nullptr;
  }
  void drop(napi_ref& reference) const {
    if (reference != nullptr) napi_delete_reference(env_, std::exchange(reference, nullptr));
  }
  [[nodiscard]] napi_value take_exception() const {
    return make(napi_get_and_clear_last_exception);
  }

 private:
  napi_env env_;
};

/// Ends the `napi_value`s that are made inside it.
class HandleScope {
 public:
  explicit HandleScope(Api api) : env_(api.env()) { napi_open_handle_scope(env_, &scope_); }
  HandleScope(const HandleScope&) = delete;
  HandleScope& operator=(const HandleScope&) = delete;
  ~HandleScope() { napi_close_handle_scope(env_, scope_); }

 private:
  napi_env env_;
  napi_handle_scope scope_ = nullptr;
};

}  // namespace isthmus::node
