// Which thread is running, and which native call it is in.
#pragma once

#include <cstdint>

namespace isthmus {

class Runtime;

/// Never reused, and never 0.
using ThreadId = std::uint32_t;

/// What a host function raised, as that host keeps it.
using HostException = void*;

/// One call from a host into C, with the calls that its expressions make.
struct Invocation {
  Runtime* runtime;
  void* host = nullptr;               ///< Where its callbacks run, if the host has a choice.
  HostException exception = nullptr;  ///< The first that a callback raised.
  ThreadId caller = 0;                ///< Set when it takes handles.
  bool can_raise = true;              ///< False for a release, which no script is waiting on.
};

struct ThreadState {
  /// Set while this thread is in C for a call; null while it runs the host's code.
  Invocation* invocation = nullptr;
  ThreadId id = 0;
  /// Callbacks count as the thread whose call they serve.
  ThreadId acting_for = 0;
  /// It is in a callback that belongs to no known call, so a wait of its might never end.
  bool is_stray = false;
};

inline thread_local constinit ThreadState this_thread;

[[nodiscard]] ThreadId new_thread_id();

[[nodiscard]] inline ThreadId this_thread_id() {
  ThreadState& thread = this_thread;
  if (thread.id == 0) [[unlikely]]
    thread.id = new_thread_id();
  return thread.id;
}

/// Goes up by one in the child of each `fork`.
[[nodiscard]] std::uint32_t fork_generation();

}  // namespace isthmus
