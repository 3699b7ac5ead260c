#include "node/mailbox.hpp"

#include <algorithm>
#include <chrono>

#include "marshal/threads.hpp"

namespace isthmus::node {

Mailbox::Mailbox(Api api) : api_(api) {
  // With no `env`, Node is only emptying its queue, and the mailbox may be gone.
  const auto on_ring = [](napi_env env, napi_value /*function*/, void* self, void* /*data*/) {
    if (env != nullptr) static_cast<Mailbox*>(self)->open_from_loop();
  };
  napi_create_threadsafe_function(api.env(), nullptr, nullptr, api.string("isthmus"), 0, 1, nullptr,
                                  nullptr, this, on_ring, &bell_);
  keep_loop_alive(false);
}

void Mailbox::post(Letter& letter) {
  const std::lock_guard guard(mutex_);
  letters_.push_back(&letter);
  changed_.notify_one();
  if (bell_ != nullptr && !std::exchange(has_rung_, true))
    napi_call_threadsafe_function(bell_, nullptr, napi_tsfn_nonblocking);
}

bool Mailbox::withdraw(Letter& letter) {
  const std::lock_guard guard(mutex_);
  return std::erase(letters_, &letter) > 0;
}

void Mailbox::nudge() {
  const std::lock_guard guard(mutex_);
  is_nudged_ = true;
  changed_.notify_one();
}

/// A letter has no part in whatever this thread is waiting for.
void Mailbox::open(std::unique_lock<std::mutex>& guard, bool is_nested) {
  Letter& letter = *letters_.front();
  letters_.pop_front();
  guard.unlock();
  ThreadState& thread = current_thread();
  const Lineage lineage = std::exchange(thread.lineage, {});
  letter.open(is_nested);
  thread.lineage = lineage;
}

/// Later letters ring again, so that busy senders cannot keep this from returning.
void Mailbox::open_from_loop() {
  std::unique_lock guard(mutex_);
  has_rung_ = false;
  for (std::size_t left = letters_.size(); left > 0 && !letters_.empty(); --left) {
    open(guard, false);
    guard.lock();
  }
}

void Mailbox::wait_and_open() {
  std::unique_lock guard(mutex_);
  changed_.wait_for(guard, std::chrono::milliseconds(50),
                    [&] { return std::exchange(is_nudged_, false) || !letters_.empty(); });
  if (!letters_.empty()) open(guard, true);
}

void Mailbox::keep_loop_alive(bool is_needed) const {
  if (bell_ == nullptr) return;
  (is_needed ? napi_ref_threadsafe_function : napi_unref_threadsafe_function)(api_.env(), bell_);
}

/// From Node.js 24.14 on, a bell that is not released outlasts its environment.
void Mailbox::close() {
  napi_threadsafe_function bell = bell_;
  leave_loop();
  if (bell != nullptr) napi_release_threadsafe_function(bell, napi_tsfn_abort);
}

void Mailbox::leave_loop() {
  const std::lock_guard guard(mutex_);
  bell_ = nullptr;
}

}  // namespace isthmus::node
