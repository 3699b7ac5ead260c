#include "marshal/threads.hpp"

#include <pthread.h>

#include <atomic>

namespace isthmus {
namespace {

std::uint32_t forks = 0;

[[maybe_unused]] const int counts_forks = pthread_atfork(nullptr, nullptr, [] { ++forks; });

}  // namespace

ThreadId new_thread_id() {
  static std::atomic<ThreadId> last = 0;
  return ++last;
}

std::uint32_t fork_generation() { return forks; }

}  // namespace isthmus
