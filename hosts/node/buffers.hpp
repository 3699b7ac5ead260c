// JavaScript's buffers: viewing their memory, and keeping it in place whatever a script does.
#pragma once

#include <vector>

#include "marshal/host.hpp"
#include "node/api.hpp"

namespace isthmus::node {

/// Of a typed array. `store` is its `ArrayBuffer`.
[[nodiscard]] bool view_typed_array(Api api, napi_value value, BufferView& view, napi_value* store);
/// Also of a `DataView` or an `ArrayBuffer`. False if it has been detached.
[[nodiscard]] bool view_any(Api api, napi_value value, BufferView& view, napi_value& store);
[[nodiscard]] bool is_resizable(Api api, napi_value store);

/// A second `ArrayBuffer` over the same memory, which keeps it alive even if `store` is
/// transferred.
[[nodiscard]] napi_value retain_memory(Api api, napi_value store);

/// The buffers that running calls use.
class BufferPins {
 public:
  explicit BufferPins(Api api) : api_(api) {}

  /// Until the scratch ends.
  void pin(napi_value store, const BufferView& view, bool can_shrink, Scratch& scratch);
  [[nodiscard]] bool can_shrink() const { return !resizables_.empty(); }
  /// After a script has run. It fails if that shrank a pinned buffer, whose memory is put back.
  [[nodiscard]] Result<> restore_shrunk();

 private:
  struct Resizable {
    napi_ref store;
    std::byte* end;  ///< Of the part in use.
    void* start;
    bool has_shrunk;
  };

  Api api_;
  std::vector<Resizable*> resizables_;
};

}  // namespace isthmus::node
