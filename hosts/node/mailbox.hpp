// Work that other threads leave for the JavaScript thread.
#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>

#include "node/api.hpp"

namespace isthmus::node {

/// Its sender keeps it alive until it is opened or withdrawn.
class Letter {
 public:
  /// `is_nested` if a wait opens it, and not the event loop.
  virtual void open(bool is_nested) = 0;

 protected:
  ~Letter() = default;
};

class Mailbox {
 public:
  explicit Mailbox(Api api);

  // From any thread.
  void post(Letter& letter);
  /// False if it is being opened, or has been.
  [[nodiscard]] bool withdraw(Letter& letter);
  /// Ends a `wait_and_open`, or else the next one.
  void nudge();

  /// Opens a letter, if one comes soon.
  void wait_and_open();
  void keep_loop_alive(bool is_needed) const;
  /// The event loop opens no more letters.
  void leave_loop();
  /// Likewise, while Node-API can still be called.
  void close();

 private:
  void open_from_loop();
  void open(std::unique_lock<std::mutex>& guard, bool is_nested);

  Api api_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Letter*> letters_;
  napi_threadsafe_function bell_ = nullptr;
  bool has_rung_ = false;
  bool is_nudged_ = false;
};

}  // namespace isthmus::node
