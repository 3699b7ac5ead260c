#include "backends/lock.hpp"

#include <pthread.h>

namespace isthmus {
namespace {

constinit std::mutex backends_mutex;

void lock() { backends_mutex.lock(); }
void unlock() { backends_mutex.unlock(); }

/// At load time, because a lazy registration could itself be cut in two by a fork.
[[gnu::constructor]] void guard_forks() { pthread_atfork(lock, unlock, unlock); }

}  // namespace

std::unique_lock<std::mutex> lock_backends() { return std::unique_lock(backends_mutex); }

}  // namespace isthmus
