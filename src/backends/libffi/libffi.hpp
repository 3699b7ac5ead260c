// The backend that writes no code: it interprets a placement, and libffi fills the registers.
#pragma once

#include "backends/backend.hpp"

namespace isthmus {

[[nodiscard]] Backend* new_libffi_backend();

}  // namespace isthmus
