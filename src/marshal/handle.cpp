// The lifetimes of handles: children are released first, and each exactly once.
#include "marshal/handle.hpp"

#include <algorithm>
#include <unordered_set>

#include "marshal/frame.hpp"
#include "marshal/object.hpp"
#include "marshal/runtime.hpp"

namespace isthmus {
namespace {

using Phase = HandleState::Phase;

/// Whether `test` holds for a handle reached from `start`. Chains can be long, so it loops.
template <typename Expand, typename Test>
bool reaches(const HandleState& start, const Expand& expand, const Test& test) {
  std::vector<const HandleState*> pending;
  std::unordered_set<const HandleState*> seen;
  const auto add = [&](const HandleState* next) {
    if (seen.insert(next).second) pending.push_back(next);
  };
  expand(start, add);
  // Nearest first. The list grows on the way.
  for (std::size_t visited = 0; visited < pending.size();) {
    const HandleState& next = *pending[visited++];
    if (test(next)) return true;
    expand(next, add);
  }
  return false;
}

constexpr auto children_of = [](const HandleState& handle, const auto& add) {
  for (const HandleState* child : handle.children) add(child);
};

template <typename Test>
bool reaches_from_borrows(const HandleState& lender, const Test& test) {
  const auto borrows_of = [&](const HandleState& parent, const auto& add) {
    for (const HandleState* child : parent.children) {
      if (&parent != &lender || !child->is_owned) add(child);
    }
  };
  return lender.borrows > 0 && reaches(lender, borrows_of, test);
}

/// What a closed handle's release waits for, once no call does.
constexpr auto waits_for = [](const HandleState& waiting, const auto& add) {
  if (waiting.is_open() || waiting.calls > 0) return;
  children_of(waiting, add);
  if (!waiting.ties) return;
  for (const Keeping* keeping : waiting.ties->keepers) {
    if (keeping->keeper() != nullptr) add(keeping->keeper());
  }
};

bool is_kept(const HandleState& handle) { return handle.ties && !handle.ties->keepers.empty(); }

/// A parent may keep its child, or two handles each other. Once all are closed, one has to go
/// first.
bool is_kept_only_in_cycles(const HandleState& handle) {
  // Searched from the handle outward, where a parent is one step away however many it keeps.
  const auto waiting_for = [](const HandleState& awaited, const auto& add) {
    const auto add_if_waiting = [&](const HandleState* each) {
      if (each != nullptr && !each->is_open() && each->calls == 0) add(each);
    };
    for (const HandleState::Parent& parent : awaited.parents) add_if_waiting(parent.handle);
    if (!awaited.ties) return;
    for (const Keeping& keeping : awaited.ties->keepings) {
      if (keeping.ends_with_holder()) add_if_waiting(keeping.handle);
    }
  };
  return std::ranges::all_of(handle.ties->keepers, [&](const Keeping* keeping) {
    const HandleState* keeper = keeping->keeper();
    return keeper != nullptr && !keeper->is_open() &&
           reaches(handle, waiting_for, [&](const HandleState& each) { return &each == keeper; });
  });
}

template <typename T>
void free_storage(std::vector<T>& items) {
  std::vector<T>().swap(items);
}

Failure refuse(const HandleState& handle, const Place& place, std::string_view why) {
  return Failure(place.fault(ErrorKind::busy, "the `{}` {}", handle.type->name, why));
}

}  // namespace

std::string show(const HandleState& handle) {
  if (!handle.is_open()) return text("<closed {}>", handle.type->public_name);
  const std::string_view borrowed = handle.is_owned ? "" : "borrowed ";
  if (handle.type->form == HandleForm::integer) {
    return text("<{}{} {}>", borrowed, handle.type->public_name,
                static_cast<std::intptr_t>(handle.value));
  }
  return text("<{}{} {:#x}>", borrowed, handle.type->public_name, handle.value);
}

HandleState* nearest_parent(HandleState& handle, const Handle& type) {
  if (handle.parents.size() == 1 && handle.parents[0].handle->type == &type) {
    return handle.parents[0].handle;
  }
  const HandleState* found = nullptr;
  const auto parents_of = [](const HandleState& child, const auto& add) {
    for (const HandleState::Parent& parent : child.parents) add(parent.handle);
  };
  reaches(handle, parents_of, [&](const HandleState& each) {
    if (each.type == &type) found = &each;
    return found != nullptr;
  });
  return const_cast<HandleState*>(found);
}

const HandleState* find_reserved(const HandleState& handle) {
  if (handle.reservations > 0) return &handle;
  if (handle.is_ordinary && handle.lock->reservations == 0) return nullptr;
  const HandleState* found = nullptr;
  const auto parents_of = [&](const HandleState& child, const auto& add) {
    for (const HandleState::Parent& parent : child.parents) {
      if (parent.handle->type->thread_safe) continue;
      if (parent.handle->reservations > (parent.is_exclusive ? 1U : 0U)) found = parent.handle;
      add(parent.handle);
    }
  };
  reaches(handle, parents_of, [&](const HandleState& /*each*/) { return found != nullptr; });
  return found;
}

void Handles::open_borrowed(HandleState& handle, std::uintptr_t value) {
  const Handle& type = *handle.type;
  handle.value = value;
  handle.phase = Phase::open;
  handle.is_thread_safe = type.thread_safe;
  handle.generation = fork_generation();
  if (type.same_thread) handle.home = this_thread_id();
  handle.is_ordinary = handle.home == 0;
  if (Object* fields = handle.fields) {
    fields->handle = &handle;
    if (fields->data != read_pointer(&value)) fields->view_foreign(read_pointer(&value), 1);
    fields->is_revocable = fields->is_foreign;
  }
}

void Handles::open_owned(HandleState& handle, std::uintptr_t value, const Plan* release) {
  unindexed_.push_back(&handle);
  handle.unindexed_at = static_cast<std::uint32_t>(unindexed_.size());
  open_borrowed(handle, value);
  handle.is_owned = true;
  if (release != nullptr) handle.release = release->share();
}

void Handles::reserve(HandleState& handle) {
  ++handle.reservations;
  ++handle.lock->reservations;
}

void Handles::end_reservation(HandleState& handle) {
  --handle.reservations;
  --handle.lock->reservations;
  resume(reinterpret_cast<std::uintptr_t>(handle.lock));
}

void Handles::adopt(HandleState& parent, HandleState& child, bool is_exclusive) {
  child.parents.push_back({&parent, parent.children.size(), is_exclusive});
  if (is_exclusive) reserve(parent);
  parent.children.push_back(&child);
  if (!child.is_owned) ++parent.borrows;
  parent.for_each_lock([&](HandleLock& lock) {
    if (child.lock == &child.own_lock) {
      child.lock = &lock;
    } else if (child.lock != &lock && std::ranges::count(child.tied().further_locks, &lock) == 0) {
      child.tied().further_locks.push_back(&lock);
    }
  });
  child.is_lent |= parent.is_lent;
  if (parent.home != 0) child.home = parent.home;
  child.is_ordinary = child.home == 0 && !child.ties;
  // A callback may have closed the parent during the call that made the child.
  if (!parent.is_open()) mark_closed(child, true);
}

void Handles::index_owned() {
  for (; !unindexed_.empty(); unindexed_.pop_back()) {
    owned_.emplace(unindexed_.back()->value, unindexed_.back());
    unindexed_.back()->unindexed_at = 0;
  }
}

HandleState* Handles::find_owned(const Handle& type, std::uintptr_t value) {
  index_owned();
  const auto [first, last] = owned_.equal_range(value);
  const auto found =
      std::find_if(first, last, [&](const auto& entry) { return entry.second->type == &type; });
  return found == last ? nullptr : found->second;
}

void Handles::unlist(HandleState& handle) {
  if (!handle.is_owned) return;
  if (const std::uint32_t at = handle.unindexed_at; at != 0) {
    (unindexed_[at - 1] = unindexed_.back())->unindexed_at = at;
    unindexed_.pop_back();
    handle.unindexed_at = 0;
    return;
  }
  const auto [first, last] = owned_.equal_range(handle.value);
  const auto found =
      std::find_if(first, last, [&](const auto& entry) { return entry.second == &handle; });
  if (found != last) owned_.erase(found);
}

void Handles::mark_closed(HandleState& top, bool is_asked_for) {
  if (!top.is_open()) return;
  const auto close_one = [&](HandleState& handle) {
    handle.phase = Phase::closed;
    // What a forked child inherited is still the parent process's, unless the script says
    // otherwise.
    handle.is_inherited = !is_asked_for && handle.generation != fork_generation();
    reconsider(handle);
  };
  std::size_t next = queue_.size();
  close_one(top);
  for (; next < queue_.size(); ++next) {
    for (HandleState* child : queue_[next]->children) {
      if (child->is_open()) close_one(*child);
    }
  }
}

Result<> Handles::close(HandleState& handle) {
  if (!handle.is_open()) return {};
  const Place place = Place::of(handle.type->name);
  if (handle.home != 0 && handle.home != this_thread_id()) {
    return refuse(handle, place, "is `same_thread`, so only the thread that made it can close it");
  }
  const HandleLock* lock = HandleLocks::held_by_other(handle);
  if (lock != nullptr && lock->generation != fork_generation()) {
    return refuse(handle, place, "was in another thread's call at the fork");
  }
  close_and_drain(handle, true);
  return {};
}

void Handles::abandon(HandleState& handle) { close_and_drain(handle, false); }

void Handles::close_and_drain(HandleState& handle, bool is_asked_for) {
  // Most have no ties and are in no call, and so need not go through the queue.
  if (handle.is_ready() && handle.calls == 0 && handle.children.empty() && !handle.ties &&
      handle.generation == fork_generation() && !has_releases()) {
    release(handle);
  } else {
    mark_closed(handle, is_asked_for);
  }
  release_ready();
}

void Handles::abandon_all(ThreadId home) {
  index_owned();
  for (const auto& [value, handle] : owned_) {
    if (home == 0 || handle->home == home) mark_closed(*handle, false);
  }
  drain();
}

/// No lock covers these calls, and C is about to free what they use.
void Handles::await_other_calls(FunctionRef<bool()> is_in_use, const HandleState& handle) {
  runtime_.wait_while(is_in_use);
  if (is_in_use()) {
    const Error late{ErrorKind::busy,
                     "a borrow cannot end until another thread's call with it returns"};
    runtime_.report(runtime_.make_exception(late), handle.type->name);
  }
  while (is_in_use()) runtime_.wait_while(is_in_use);
  drain();
}

void Handles::end_loan(HandleState& handle) {
  abandon(handle);
  if (handle.phase == Phase::released || handle.generation != fork_generation()) return;
  const auto is_in_call = [](const HandleState& each) { return each.calls > each.waiting; };
  await_other_calls([&] { return is_in_call(handle) || reaches(handle, children_of, is_in_call); },
                    handle);
}

Result<> Handles::check_consumable(const HandleState& handle, const Place& place,
                                   std::uint32_t own_calls) {
  if (!handle.is_open()) return {};  // Taking it for the call says so.
  if (!handle.is_owned) {
    return refuse(handle, place, "is borrowed, so it is not ours to give away");
  }
  const auto is_in_use = [](const HandleState& each) { return each.calls > 0; };
  if (handle.calls > own_calls || reaches(handle, children_of, is_in_use)) {
    return refuse(handle, place,
                  "cannot be consumed while it or a child has another use in a call");
  }
  if (is_kept(handle) || reaches(handle, children_of, is_kept)) {
    return refuse(handle, place, "cannot be consumed while C keeps it or a child");
  }
  return {};
}

Result<> Handles::close_children(HandleState& handle, const Place& place) {
  for (HandleState* child : handle.children) mark_closed(*child, true);
  drain();
  if (handle.children.empty()) return {};
  return refuse(handle, place, "has a child that cannot be released yet");
}

void Handles::consume(HandleState& handle) {
  unlist(handle);
  handle.is_consumed = true;
  mark_closed(handle, true);
}

Result<> Handles::check_invalidation(const HandleState& handle, const Place& place) {
  // C allows a `concurrent` call beside any other, whichever of the two began first.
  if (handle.calls > handle.waiting + handle.concurrent &&
      HandleLocks::held_by_other(handle) == nullptr) {
    return refuse(handle, place, "is in a running call, which this one would invalidate");
  }
  const auto is_needed = [](const HandleState& each) {
    return is_kept(each) ||
           (each.calls > each.waiting && HandleLocks::held_by_other(each) == nullptr);
  };
  if (reaches_from_borrows(handle, is_needed)) {
    return refuse(handle, place, "has lent something that is kept, or in a running call");
  }
  return {};
}

void Handles::end_borrows(HandleState& lender, const HandleUse* own_uses) {
  if (lender.borrows == 0) return;
  for (HandleState* child : lender.children) {
    if (!child->is_owned) mark_closed(*child, true);
  }
  drain();
  const auto is_in_other_call = [&](const HandleState& each) {
    std::uint32_t own_calls = 0;
    for (const HandleUse* use = own_uses; use != nullptr; use = use->next)
      own_calls += use->handle == &each ? 1 : 0;
    return each.calls > own_calls + each.waiting && each.generation == fork_generation();
  };
  await_other_calls([&] { return reaches_from_borrows(lender, is_in_other_call); }, lender);
}

void Handles::finish(const HandleUse* uses, const Invocation& invocation) {
  for (const HandleUse* use = uses; use != nullptr; use = use->next) give_back(*use, invocation);
  release_ready();
}

void Handles::reconsider_after_call(HandleState& handle) {
  reconsider(handle);
  handle.for_each_lock([&](const HandleLock& lock) {
    if (lock.depth == 0) resume(reinterpret_cast<std::uintptr_t>(&lock));
  });
}

void Handles::reconsider(HandleState& handle) {
  if (handle.phase != Phase::closed || handle.is_queued) return;
  queue_.push_back(&handle);
  handle.is_queued = true;
}

void Handles::resume(std::uintptr_t cause) {
  const auto found = stalled_.find(cause);
  if (found == stalled_.end()) return;
  queue_.insert(queue_.end(), found->second.begin(), found->second.end());
  stalled_.erase(found);
}

/// A release runs C, callbacks and finalizers, which may all close more, so one is taken at a time.
void Handles::drain() {
  if (!stalled_.empty()) resume(this_thread_id());
  while (!queue_.empty()) {
    HandleState& handle = *queue_.back();
    queue_.pop_back();
    handle.is_queued = false;
    can_release(handle) ? release(handle) : reconsider_cycles(handle);
  }
}

/// `blocked` may be the last of a cycle to have been closed or left alone.
void Handles::reconsider_cycles(HandleState& blocked) {
  const bool is_news = !std::exchange(blocked.is_searched, blocked.calls == 0);
  if (!is_news || !runtime_.keepings.keeps_handles()) return;
  reaches(blocked, waits_for, [&](const HandleState& each) {
    if (each.calls == 0 && each.children.empty() && is_kept(each) && is_kept_only_in_cycles(each)) {
      reconsider(const_cast<HandleState&>(each));
    }
    return false;
  });
}

bool Handles::can_release(HandleState& handle) {
  if (handle.calls > 0 || !handle.children.empty()) return false;
  if (is_kept(handle) && !is_kept_only_in_cycles(handle)) return false;
  if (!handle.runs_release()) return true;
  const bool is_away = handle.home != 0 && handle.home != this_thread_id();
  const HandleLock* lock = HandleLocks::held_by_other(handle);
  if (lock == nullptr && handle.ties) lock = Keepings::obstacle_to_finals(handle);
  if (const HandleState* reserved = handle.reserves() ? nullptr : find_reserved(handle))
    lock = reserved->lock;
  if (!is_away && lock == nullptr) return true;
  stalled_[is_away ? handle.home : reinterpret_cast<std::uintptr_t>(lock)].push_back(&handle);
  handle.is_queued = true;
  return false;
}

void Handles::release(HandleState& handle) {
  handle.phase = Phase::releasing;
  unlist(handle);
  if (handle.runs_release()) {
    const HandleUse use{.handle = &handle, .locks = true};
    Invocation invocation{.runtime = &runtime_, .can_raise = false};
    locks.take(use, invocation);
    if (handle.ties) runtime_.keepings.run_finals(handle);
    if (handle.release) run_release(*handle.release, handle.value, invocation);
    give_back(use, invocation);
  }
  if (handle.fields != nullptr) {
    handle.fields->is_dead = true;
    handle.fields->handle = nullptr;
  }
  const bool has_pins = handle.fields != nullptr || handle.ties || !handle.parents.empty();
  if (handle.ties) runtime_.keepings.end_with(handle);
  detach(handle);
  // It outlives `forget`, since it may hold the last reference to the handle's type.
  const std::shared_ptr<const Plan> release = std::move(handle.release);
  handle.phase = Phase::released;
  runtime_.forget(handle, has_pins);
}

void Handles::detach(HandleState& handle) {
  while (!handle.parents.empty()) {
    const auto [parent, place, is_exclusive] = handle.parents.back();
    if (is_exclusive) end_reservation(*parent);
    handle.parents.pop_back();
    HandleState* moved = parent->children.back();
    parent->children[place] = moved;
    parent->children.pop_back();
    for (HandleState::Parent& edge : moved->parents) {
      if (edge.handle == parent && edge.place == parent->children.size()) edge.place = place;
    }
    if (!handle.is_owned) --parent->borrows;
    reconsider(*parent);
  }
  free_storage(handle.parents);
  free_storage(handle.children);
  handle.ties.reset();
  handle.lock = &handle.own_lock;
}

}  // namespace isthmus
