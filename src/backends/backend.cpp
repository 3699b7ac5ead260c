#include "backends/backend.hpp"

#include <array>

#include "backends/jit/jit.hpp"

namespace isthmus {

std::span<Backend* const> all_backends() {
  static const std::array backends{new_jit_backend()};
  return backends;
}

Result<Backend*> choose_backend() { return all_backends().front(); }

}  // namespace isthmus
