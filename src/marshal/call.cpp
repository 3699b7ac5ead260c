#include "marshal/call.hpp"

#include "marshal/callback.hpp"

namespace isthmus {
namespace {

/// The handle whose release frees `handle`'s memory; null if that is not ours to know.
HandleState* owner_of(HandleState* handle) {
  while (handle != nullptr && !handle->is_owned) {
    handle = handle->parents.empty() ? nullptr : handle->parents.front().handle;
  }
  return handle;
}

/// Calls `visit` with each handle that the call consumes, until it fails.
template <typename Visit>
bool for_each_consumed(Frame& frame, const Visit& visit) {
  for (const Step& step : frame.plan.steps) {
    HandleState* handle = frame.slot_of(step).handle;
    if (handle == nullptr || step.parameter->ownership != Ownership::consumed) continue;
    if (Result<> done = visit(*handle, frame.place.parameter(*step.parameter)); !done) {
      return frame.fail(std::move(done.error()));
    }
  }
  return true;
}

}  // namespace

bool Call::check_lifetime_changes(Frame& frame) {
  for (const Anchor& anchor : frame.plan.method->invalidates) {
    const HandleState* handle = frame.slots[anchor.index].handle;
    if (handle == nullptr || !handle->is_open()) continue;
    const Place place = frame.place.parameter(*frame.plan.steps[anchor.index].parameter);
    if (auto allowed = Handles::check_invalidation(*handle, place); !allowed) {
      return frame.fail(std::move(allowed.error()));
    }
  }
  return for_each_consumed(frame, [](HandleState& handle, const Place& place) {
    return Handles::check_consumable(handle, place);
  });
}

/// The message is read from a parent, which no other thread may change first.
void Call::need_message_handles(const Frame& frame) {
  for (const Handle* type : frame.plan.message_handles) {
    for (const HandleUse* use = uses_; use != nullptr; use = use->next) {
      HandleState& passed = *use->handle;
      if (!passed.is_open()) continue;
      HandleState* parent = passed.type == type ? &passed : nearest_parent(passed, *type);
      if (parent == nullptr) continue;
      if (parent != &passed && (passed.type->thread_safe || parent->lock != passed.lock)) {
        need(*parent, *use->parameter);
        uses_->is_implied = true;
      }
      break;
    }
  }
}

const HandleUse* Call::list_handles(const Frame& frame) {
  if (uses_ == nullptr || uses_->is_implied) return uses_;  // That one was added here.
  need_message_handles(frame);
  if (frame.plan.method->concurrent) {
    for (HandleUse* use = uses_; use != nullptr; use = use->next) use->locks = false;
  }
  return uses_;
}

bool Call::acquire(Frame& frame, bool has_turn) {
  const HandleState& first = *uses_->handle;
  if (uses_->next == nullptr && frame.plan.takes_handle_simply && first.is_ready() &&
      first.is_idle()) {
    take_handles_now();
    return true;
  }
  if (frame.plan.changes_lifetimes && !check_lifetime_changes(frame)) return false;
  Handles& handles = runtime().handles;
  if (auto taken = handles.locks.acquire(list_handles(frame), invocation, frame.place, has_turn);
      !taken) [[unlikely]] {
    handles.release_ready();
    return frame.fail(std::move(taken.error()));
  }
  scratch.defer([this] { runtime().handles.finish(uses_, invocation); });
  return true;
}

void Call::take_handles_now() {
  scratch.defer([this] { runtime().handles.finish(uses_, invocation); });
  for (const HandleUse* use = uses_; use != nullptr; use = use->next) {
    runtime().handles.locks.take(*use, invocation);
  }
}

Keeping& Call::keep(Frame& frame, const Step& step) {
  Kept& kept = scratch.make<Kept>(nullptr, kept_);
  if (kept_ == nullptr) {
    scratch.defer([this, &plan = frame.plan, slots = frame.slots] {
      settle_keepings(plan, slots, true);
      runtime().handles.release_ready();
    });
  }
  kept_ = &kept;
  kept.keeping = &runtime().keepings.begin(frame.plan.share(), *step.parameter);
  return *kept.keeping;
}

/// The argument itself shares the keeping that pins it, so that the two end together.
void Call::keep_handle(Frame& frame, const HandleUse& use) {
  const Step& step = frame.plan.steps[use.parameter - frame.plan.method->parameters.data()];
  Keeping* pin = nullptr;
  for (const Kept* kept = kept_; kept != nullptr && frame.slot_of(step).handle == use.handle;
       kept = kept->next) {
    if (kept->keeping->parameter == use.parameter && kept->keeping->handle == nullptr)
      pin = kept->keeping;
  }
  if (pin != nullptr) pin->is_argument = true;
  runtime().keepings.keep_handle(pin != nullptr ? *pin : keep(frame, step), *use.handle);
}

bool Call::supply_notifier(Frame& frame, const Step& step) {
  auto made = make_callback(*step.callback, nullptr, Lifetime::notifier);
  if (!made) return frame.fail(std::move(made.error()));
  Callback& notifier = **made;
  for (const Kept* kept = kept_; kept != nullptr; kept = kept->next) {
    const Anchor& anchor = kept->keeping->parameter->anchor;
    if (anchor.kind != Anchor::Kind::until || &frame.plan.steps[anchor.index] != &step) continue;
    kept->keeping->notifier = &notifier;
    kept->keeping->next_notified = std::exchange(notifier.keeping, kept->keeping);
  }
  const bool is_idle = notifier.keeping == nullptr;
  write(frame.record + step.offset,
        is_idle && step.nullable ? nullptr : notifier.trampoline.address());
  if (is_idle) release_callback(notifier);
  return true;
}

void Call::end_borrows(const Frame& frame) {
  for (const Anchor& anchor : frame.plan.method->invalidates) {
    if (HandleState* handle = frame.slots[anchor.index].handle)
      runtime().handles.end_borrows(*handle, uses_);
  }
}

bool Call::commit(Frame& frame) {
  if (!frame.plan.gives_or_keeps) {
    end_borrows(frame);
    return true;
  }
  for (const HandleUse* use = uses_; use != nullptr; use = use->next) {
    // A parent waits for its child as it is.
    if (use->parameter->ownership == Ownership::kept && !use->is_implied) keep_handle(frame, *use);
  }
  for (const Step& step : frame.plan.steps) {
    if (step.parameter->is_notifier && !supply_notifier(frame, step)) return false;
  }
  Handles& handles = runtime().handles;
  const auto is_alone = [](HandleState& handle, const Place& place) {
    return Handles::check_consumable(handle, place, 1);
  };
  const auto close_children = [&](HandleState& handle, const Place& place) {
    return handles.close_children(handle, place);
  };
  const auto run_finals = [&](HandleState& handle, const Place& place) -> Result<> {
    if (Keepings::obstacle_to_finals(handle) != nullptr) {
      return Failure(place.fault(ErrorKind::busy,
                                 "the `{}` keeps a handle that is in another thread's call",
                                 handle.type->name));
    }
    runtime().keepings.run_finals(handle);
    return {};
  };
  if (!for_each_consumed(frame, is_alone) || !for_each_consumed(frame, close_children) ||
      !for_each_consumed(frame, run_finals))
    return false;
  end_borrows(frame);
  return for_each_consumed(frame, [&](HandleState& handle, const Place& /*place*/) {
    handles.consume(handle);
    return Result<>();
  });
}

void Call::conclude(Frame& frame, bool has_failed) {
  outcome_ = has_failed ? Outcome::failed : Outcome::succeeded;
  end_borrows(frame);  // Its callbacks may have borrowed more.
  if (has_failed || !frame.plan.gives_or_keeps) return;
  for (const Step& step : frame.plan.steps) {
    const Parameter& parameter = *step.parameter;
    const bool is_released = parameter.ownership == Ownership::released;
    if (!parameter.replaces && parameter.kept_while == nullptr && !is_released) continue;
    const bool has_subject = parameter.anchor.kind == Anchor::Kind::parameter;
    HandleState* subject = has_subject ? frame.slots[parameter.anchor.index].handle : nullptr;
    if (subject == nullptr && parameter.anchor.kind != Anchor::Kind::forever) continue;
    const std::uintptr_t value = subject != nullptr ? subject->value : 0;
    HandleState* passed = frame.slot_of(step).handle;
    if (!is_released) {
      runtime().keepings.end_replaced(parameter, owner_of(subject), value, passed);
    } else if (passed != nullptr) {
      runtime().keepings.end_released(*passed, owner_of(subject), value);
    }
  }
}

/// False if it has to wait for a handle that the call returns.
bool Call::settle(Keeping& keeping, const Plan& plan, const Slot* slots, bool is_last_chance) {
  const Anchor& anchor = keeping.parameter->anchor;
  const bool needs_success =
      anchor.kind == Anchor::Kind::once || anchor.kind == Anchor::Kind::until;
  bool is_over = outcome_ == Outcome::not_made || (needs_success && outcome_ == Outcome::failed);
  HandleState* holder = nullptr;
  if (!is_over && anchor.kind <= Anchor::Kind::result) {
    const bool is_result = anchor.kind == Anchor::Kind::result;
    const Parameter& named = *(is_result ? plan.result : plan.steps[anchor.index]).parameter;
    HandleState* subject = slots[is_result ? plan.steps.size() : anchor.index].handle;
    if (subject == nullptr && !is_last_chance) return false;
    is_over = subject == nullptr && named.ownership == Ownership::owned;
    keeping.subject = subject != nullptr ? subject->value : 0;
    holder = owner_of(subject);
  } else if (const auto& latest = keeping.parameter->latest; !is_over && latest) {
    holder = owner_of(slots[latest->index].handle);
  } else if (!is_over && anchor.kind == Anchor::Kind::until && !is_last_chance &&
             runtime().can_resurrect) {
    // Pinned on a handle, a cycle through it is collected; its release then usually notifies us.
    // If it does not, the value has to outlive the handle.
    for (const HandleUse* use = uses_; use != nullptr; use = use->next)
      holder = owner_of(use->handle);
  }
  if (keeping.callback != nullptr) keeping.callback->passer = nullptr;
  keeping.has_ended |= is_over;
  keeping.is_attached = keeping.is_argument && outcome_ == Outcome::succeeded;
  runtime().keepings.settle(keeping, holder);
  return true;
}

void Call::settle_keepings(const Plan& plan, const Slot* slots, bool is_last_chance) {
  for (Kept* kept = kept_; kept != nullptr; kept = kept->next) {
    if (kept->keeping != nullptr && settle(*kept->keeping, plan, slots, is_last_chance)) {
      kept->keeping = nullptr;
    }
  }
}

}  // namespace isthmus
