// The one lock over the backends' shared state. No call or callback takes it.
#pragma once

#include <mutex>

namespace isthmus {

/// `fork` waits for it, so a child never inherits state that is half changed.
[[nodiscard]] std::unique_lock<std::mutex> lock_backends();

}  // namespace isthmus
