// The fast tiers. They never judge: anything unusual goes to the general tier, before the call
// with no effect, or after it with the record and the result as they are.
#pragma once

#include <array>

#include "marshal/fast_arguments.hpp"
#include "marshal/fast_copying.hpp"
#include "marshal/fast_results.hpp"

namespace isthmus {

template <MarshalHost Host, Yield yield>
typename Host::Return guarded_entry(Host host, const Plan& plan,
                                    typename Host::Arguments arguments);

/// Below the guarded tier no script runs during a call unless C calls back, so nothing is pinned or
/// locked; a callback does that first, through `Runtime::fast_call`.
template <MarshalHost Host, Tier tier, Yield yield, OpShape shape = OpShape{}>
class FastTier {
 public:
  using Made = typename Host::Made;
  using Return = typename Host::Return;
  using Arguments = typename Host::Arguments;

  [[gnu::always_inline]] static Return call(Host host, const Plan& plan, Arguments arguments) {
    if (!Room::is_guarded && plan.is_watched()) [[unlikely]]
      return call_watched(host, plan, arguments);
    if constexpr (FillsRecord<Host>) {
      return call_in(host.template room<tier>(), host, plan, arguments);
    } else {
      if (arguments.size() != (tier == Tier::no_arguments ? 0 : plan.visible)) [[unlikely]]
        return decline(host, plan, arguments);
      Room room;
      return call_in(room, host, plan, arguments);
    }
  }

 private:
  using Room = FastRoom<tier>;

  [[gnu::always_inline]] static Return call_in(Room& room, Host& host, const Plan& plan,
                                               Arguments arguments) {
    FastCall fast{&plan, arguments.origin()};
    if (!put_all(host, plan, arguments, room) || !invoke(fast, arguments, room)) [[unlikely]] {
      return decline(host, plan, arguments);
    }
    if (!fast.is_unusual && (yield == Yield::f64 || yield == Yield::other ||
                             plan.passes_pair(room.result.data()))) [[likely]] {
      if constexpr (yield == Yield::nothing) return host.give({});
      if constexpr (yield != Yield::other) {
        Made made = yield == Yield::f64 ? host.make_real(read<double>(room.result.data()))
                    : plan.result.scalar == Scalar::u64
                        ? host.make_unsigned(read<std::uint64_t>(room.result.data()))
                        : host.make_integer(read<std::int64_t>(room.result.data()));
        return made ? host.give({&made, 1}) : host.failed();
      } else if (Return given{}; FastResults<Host, tier>::give_all(host, plan, room, given)) {
        return given;
      }
    }
    mark_as_rare();
    return Host::resume_generally(host.context(), fast, arguments, room.record.data(),
                                  room.result.data());
  }

  [[gnu::always_inline]] static Return decline(Host& host, const Plan& plan, Arguments arguments) {
    mark_as_rare();
    if constexpr (Room::has_memory) return call_by_copying(host, plan, arguments);
    return Host::call_generally(host.context(), plan, plan.address, arguments);
  }

  [[gnu::always_inline]] static bool put_all(Host& host, const Plan& plan, Arguments arguments,
                                             Room& room) {
    using Usual = FastArguments<Host, tier>;
    if constexpr (shape.is_known() && FillsRecord<Host>) {
      return Usual::template put_left<shape>(host, arguments, room);
    } else if constexpr (shape.is_known()) {
      return Usual::template put_shaped<shape>(host, plan, arguments, room);
    } else {
      return Usual::put_all(host, plan, arguments, room);
    }
  }

  /// Its library has a live callback, which another thread may be about to call.
  [[gnu::noinline]] static Return call_watched(Host host, const Plan& plan, Arguments arguments) {
    return plan.can_be_guarded
               ? guarded_entry<Host, FillsRecord<Host> ? yield : Yield::other>(host, plan,
                                                                               arguments)
               : Host::call_generally(host.context(), plan, plan.address, arguments);
  }

  [[gnu::always_inline]] static bool invoke(FastCall& fast, Arguments arguments, Room& room) {
    const Plan& plan = *fast.plan;
    return run_fast(fast, arguments, room, [&]() __attribute__((always_inline)) {
      if (Room::has_memory) fast.lengths = room.lengths.data();
      Room::has_memory && !shape.is_known() && plan.has_checks ? call_checked(fast, room)
                                                               : room.call(plan);
    });
  }

  /// The call, between the formulas that go before and after it.
  [[gnu::always_inline]] static void call_checked(FastCall& fast, Room& room) {
    const Plan& plan = *fast.plan;
    for (const Preparation& each : plan.preparations) {
      if (room.value(*plan.requirements[each.index]) != 0) continue;
      fast.broken = plan.method->requirements[each.index];
      fast.is_unusual = true;
      return;
    }
    room.call_and_measure(fast);
  }
};

template <MarshalHost Host, Yield yield>
[[gnu::noinline]] typename Host::Return guarded_entry(Host host, const Plan& plan,
                                                      typename Host::Arguments arguments) {
  return FastTier<Host, Tier::guarded, yield>::call(host, plan, arguments);
}

template <template <Tier, Yield, OpShape> typename Entry, Tier tier, OpShape shape = OpShape{}>
constexpr std::array entries_by_yield{
    &Entry<tier, Yield::nothing, shape>::call, &Entry<tier, Yield::integer, shape>::call,
    &Entry<tier, Yield::f64, shape>::call, &Entry<tier, Yield::other, shape>::call};

/// `Entry<tier, yield, {}>::call` for the plan's tier, which is not the general one.
template <template <Tier, Yield, OpShape> typename Entry>
auto fast_entry(const Plan& plan) {
  static constexpr std::array entries{
      entries_by_yield<Entry, Tier::no_arguments>, entries_by_yield<Entry, Tier::integers>,
      entries_by_yield<Entry, Tier::values>, entries_by_yield<Entry, Tier::memory>,
      entries_by_yield<Entry, Tier::guarded>};
  return entries[static_cast<std::size_t>(plan.tier)][static_cast<std::size_t>(plan.yield)];
}

/// Likewise, but with the plan's shape if it has one.
template <template <Tier, Yield, OpShape> typename Entry>
auto shaped_entry(const Plan& plan) {
  static constexpr auto entries = []<std::size_t... at>(std::index_sequence<at...>) {
    return std::array{entries_by_yield<Entry, op_shapes[at].tier(), op_shapes[at]>...};
  }(std::make_index_sequence<op_shapes.size()>());
  const auto shape = find_shape(plan);
  return shape ? entries[*shape][static_cast<std::size_t>(plan.yield)] : fast_entry<Entry>(plan);
}

}  // namespace isthmus
