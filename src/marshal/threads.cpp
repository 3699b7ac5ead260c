#include "marshal/threads.hpp"

#include <pthread.h>

#include <atomic>
#include <cerrno>

namespace isthmus {
namespace {

[[gnu::constructor]] void count_forks() {
  pthread_atfork(nullptr, nullptr, [] { ++detail::forks; });
}

}  // namespace

void introduce(ThreadState& thread) {
  static std::atomic<ThreadId> last = 0;
  thread.id = ++last;
  thread.error_number = &errno;
}

}  // namespace isthmus
