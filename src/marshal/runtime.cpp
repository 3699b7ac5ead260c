#include "marshal/runtime.hpp"

#include <thread>

#include "marshal/callback.hpp"

namespace isthmus {

void Runtime::let_others_run(FunctionRef<void()> pause) {
  if (sole_thread != 0) return work_while_waiting();
  const Unlocked unlocked(*this);
  pause();
}

void Runtime::wait_while(FunctionRef<bool()> is_busy) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (is_busy() && std::chrono::steady_clock::now() < deadline)
    let_others_run([] { std::this_thread::sleep_for(std::chrono::milliseconds(1)); });
}

void Runtime::release_everything() {
  handles.abandon_all();
  keepings.end_all();
}

void Runtime::shut_down() {
  release_everything();
  for (const auto& [key, callback] : std::exchange(lasting_callbacks, {})) {
    release_callback(*callback);
  }
  quarantine.close();
}

}  // namespace isthmus
