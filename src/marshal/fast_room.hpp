// What a fast call keeps on its stack.
#pragma once

#include <array>
#include <cerrno>
#include <type_traits>
#include <variant>

#include "marshal/guarded_call.hpp"
#include "marshal/plan.hpp"

namespace isthmus {

/// A host whose own code has put the numbers into the record. It has `room<tier>()`,
/// `is_in_record(value)` for a struct, and `steps_left()`: each step that remains, with its index.
template <typename Host>
concept FillsRecord = requires(Host host) { host.steps_left(); };

/// Moves every path that leads here out of the straight line, where `[[unlikely]]` moves only one.
[[gnu::cold, gnu::noinline]] inline void mark_as_rare() { asm(""); }

/// Left uninitialised: a call writes only what it reads.
template <Tier tier>
struct FastRoom {
  static constexpr bool is_guarded = tier == Tier::guarded;
  static constexpr bool has_memory = tier >= Tier::memory;
  static constexpr std::size_t tracked = has_memory ? fast_limits::parameters : 1;

  alignas(16) std::array<std::byte, fast_limits::result> result;
  std::array<std::byte, tier == Tier::no_arguments ? 8 : fast_limits::record + 8> record;
  std::array<std::size_t, tracked> lengths;
  std::array<std::uint64_t, tracked> cells;  ///< Of `out` and `inout` scalars.
  Int128 result_length;
  std::conditional_t<is_guarded, GuardedCall, std::monostate> guard;

  [[nodiscard]] Int128 value(const Formula& formula) const {
    return formula.value({record.data(), result.data(), lengths.data(), 1});
  }

  [[gnu::always_inline]] void call(const Plan& plan) {
    plan.thunk(plan.address, record.data(), result.data());
  }

  /// The call, with its `errno`, and then the formulas that go after it.
  [[gnu::always_inline]] void call_and_measure(FastCall& fast) {
    const Plan& plan = *fast.plan;
    int* const error_number = plan.reads_errno ? &errno : nullptr;
    if (error_number != nullptr) *error_number = 0;
    call(plan);
    if (error_number != nullptr) fast.error_number = *error_number;
    if (plan.ok_condition && !*(fast.is_ok = value(*plan.ok_condition) != 0)) {
      fast.is_unusual = true;
    } else if (plan.result_length) {
      result_length = read_pointer(result.data()) == nullptr ? -1 : value(*plan.result_length);
    }
  }
};

/// Runs `work`, which calls C, so that a callback can find the call. False if it has not run.
template <typename Arguments, Tier tier, typename Work>
[[gnu::always_inline]] inline bool run_fast(FastCall& fast, Arguments arguments,
                                            FastRoom<tier>& room, const Work& work) {
  if constexpr (tier == Tier::guarded) {
    return room.guard.run(fast, arguments.place_for_callbacks(), room.record.data(), work);
  } else {
    const Plan& plan = *fast.plan;
    plan.runtime->fast_call = &fast;
    work();
    plan.runtime->fast_call = nullptr;
    return true;
  }
}

}  // namespace isthmus
