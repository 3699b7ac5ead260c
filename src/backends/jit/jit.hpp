// The backend that writes machine code for each shape.
#pragma once

#include "backends/backend.hpp"

namespace isthmus {

/// Where executable memory is denied, it fails with an UnsupportedError.
[[nodiscard]] Backend* new_jit_backend();

}  // namespace isthmus
