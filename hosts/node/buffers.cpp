#include "node/buffers.hpp"

#include <sys/mman.h>

#include "node/v8_functions.hpp"

namespace isthmus::node {
namespace {

/// Node-API cannot keep a buffer's memory through a transfer; without V8's own functions, only the
/// object is held. Null also for a `SharedArrayBuffer`, which can be neither transferred nor
/// shrunk.
const V8Functions* keeper_of(Api api, napi_value store) {
  const V8Functions& v8 = V8Functions::get();
  bool is_unshared = false;
  napi_is_arraybuffer(api.env(), store, &is_unshared);
  return is_unshared && v8.current_isolate != nullptr && v8.store_of != nullptr &&
                 v8.buffer_over != nullptr
             ? &v8
             : nullptr;
}

bool is_detached(Api api, napi_value store) {
  bool truth = false;
  napi_is_detached_arraybuffer(api.env(), store, &truth);
  return truth;
}

}  // namespace

bool view_typed_array(Api api, napi_value value, BufferView& view, napi_value* store) {
  static constexpr std::array scalars{Scalar::i8,  Scalar::u8,  Scalar::u8,  Scalar::i16,
                                      Scalar::u16, Scalar::i32, Scalar::u32, Scalar::f32,
                                      Scalar::f64, Scalar::i64, Scalar::u64};
  // Node leaves the type alone for a kind of array that it does not know.
  std::underlying_type_t<napi_typedarray_type> type = scalars.size();
  std::size_t count = 0;
  void* data = nullptr;
  if (napi_get_typedarray_info(api.env(), value, reinterpret_cast<napi_typedarray_type*>(&type),
                               &count, &data, store, nullptr) != napi_ok ||
      type >= scalars.size())
    return false;
  view = {.data = static_cast<std::byte*>(data),
          .size = count * size_of(scalars[type]),
          .is_writable = true,
          .scalar = scalars[type]};
  return true;
}

bool view_any(Api api, napi_value value, BufferView& view, napi_value& store) {
  if (!view_typed_array(api, value, view, &store)) {
    void* data = nullptr;
    view = {.is_writable = true, .scalar = Scalar::u8};
    store = value;
    if (napi_get_dataview_info(api.env(), value, &view.size, &data, &store, nullptr) != napi_ok &&
        napi_get_arraybuffer_info(api.env(), value, &data, &view.size) != napi_ok)
      return false;
    view.data = static_cast<std::byte*>(data);
  }
  return view.size > 0 || !is_detached(api, store);
}

bool is_resizable(Api api, napi_value store) {
  bool truth = false;
  napi_get_value_bool(api.env(), api.make(napi_get_named_property, store, "resizable"), &truth);
  return truth;
}

napi_value retain_memory(Api api, napi_value store) {
  const V8Functions* v8 = keeper_of(api, store);
  return v8 != nullptr ? v8->buffer_over(v8->current_isolate(), v8->store_of(store)) : store;
}

void BufferPins::pin(napi_value store, const BufferView& view, bool can_shrink, Scratch& scratch) {
  if (view.size == 0) return;
  if (const V8Functions* v8 = keeper_of(api_, store))
    scratch.make<V8Functions::Store>() = v8->store_of(store);
  if (!can_shrink) return;
  auto& pinned = scratch.make<Resizable>(api_.reference(store), view.data + view.size);
  scratch.defer([this, &pinned] {
    api_.drop(pinned.store);
    std::erase(resizables_, &pinned);
  });
  napi_get_arraybuffer_info(api_.env(), store, &pinned.start, nullptr);
  resizables_.push_back(&pinned);
}

/// V8 shrinks a buffer by taking all access from its last pages, which stay reserved.
Result<> BufferPins::restore_shrunk() {
  const HandleScope scope(api_);
  Result<> whole;
  for (Resizable* pinned : resizables_) {
    std::size_t size = 0;
    napi_value store = api_.value_of(pinned->store);
    napi_get_arraybuffer_info(api_.env(), store, nullptr, &size);
    const auto needed =
        static_cast<std::size_t>(pinned->end - static_cast<std::byte*>(pinned->start));
    if (size >= needed) continue;
    mprotect(pinned->start, needed, PROT_READ | PROT_WRITE);
    if (std::exchange(pinned->has_shrunk, true)) continue;
    whole = Failure(Error{
        ErrorKind::busy,
        text("a callback or a getter {} while a call was using its first {}; do that after the "
             "call, "
             "or pass a copy",
             is_detached(api_, store) ? "transferred a resizable ArrayBuffer"
                                      : text("shrank an ArrayBuffer to {}", counted(size, "byte")),
             counted(needed, "byte"))});
  }
  return whole;
}

}  // namespace isthmus::node
