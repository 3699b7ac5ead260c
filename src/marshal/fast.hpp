// The fast tiers. They never judge: anything unusual goes to the general tier, before the call
// with no effect, or after it with the record and the result as they are.
#pragma once

#include <array>
#include <cstring>
#include <variant>

#include "marshal/guarded_call.hpp"
#include "marshal/marshaller.hpp"
#include "marshal/usual.hpp"
#include "support/unicode.hpp"

namespace isthmus {

template <MarshalHost Host>
typename Host::Return guarded_entry(Host host, const Plan& plan,
                                    typename Host::Arguments arguments);

/// Below the guarded tier no script runs during a call unless C calls back, so nothing is pinned or
/// locked; a callback does that first, through `Runtime::fast_call`.
template <MarshalHost Host, Tier tier, Yield yield>
class FastTier {
 public:
  using Value = typename Host::Value;
  using Made = typename Host::Made;
  using Return = typename Host::Return;
  using Arguments = typename Host::Arguments;

  [[gnu::always_inline]] static Return call(Host host, const Plan& plan, Arguments arguments) {
    if (!is_guarded && plan.is_watched()) [[unlikely]]
      return call_watched(host, plan, arguments);
    Room room;
    FastCall fast{&plan, arguments.origin()};
    if (arguments.size() != (tier == Tier::no_arguments ? 0 : plan.visible) ||
        !put_all(host, plan, arguments, room) || !invoke(fast, arguments, room)) [[unlikely]] {
      return Host::call_generally(host.context(), plan, plan.address, arguments);
    }
    if (!fast.is_unusual) [[likely]] {
      if constexpr (yield == Yield::nothing) return host.give({});
      if constexpr (yield != Yield::other) {
        Made made = yield == Yield::f64 ? host.make_real(read<double>(room.result.data()))
                    : plan.result.scalar == Scalar::u64
                        ? host.make_unsigned(read<std::uint64_t>(room.result.data()))
                        : host.make_integer(read<std::int64_t>(room.result.data()));
        return made ? host.give({&made, 1}) : host.failed();
      } else if (Return given{}; give_all(host, plan, room, given)) {
        return given;
      }
    }
    return Host::resume_generally(host.context(), fast, arguments, room.record.data(),
                                  room.result.data());
  }

 private:
  static constexpr bool is_guarded = tier == Tier::guarded;
  static constexpr bool has_memory = tier >= Tier::memory;
  static constexpr std::size_t tracked = has_memory ? fast_limits::parameters : 1;

  struct Room {
    alignas(16) std::array<std::byte, yield == Yield::other ? fast_limits::result : 16> result;
    std::array<std::byte, tier == Tier::no_arguments ? 8 : fast_limits::record + 8> record;
    std::array<std::size_t, tracked> lengths;
    std::array<std::uint64_t, tracked> cells;
    Int128 result_length;
    std::conditional_t<is_guarded, GuardedCall, std::monostate> guard;
  };

  /// Its library has a live callback, which another thread may be about to call.
  [[gnu::noinline]] static Return call_watched(Host host, const Plan& plan, Arguments arguments) {
    return plan.can_be_guarded
               ? guarded_entry(host, plan, arguments)
               : Host::call_generally(host.context(), plan, plan.address, arguments);
  }

  [[gnu::always_inline]] static bool invoke(FastCall& fast, Arguments arguments, Room& room) {
    const Plan& plan = *fast.plan;
    if constexpr (is_guarded) {
      return room.guard.run(fast, arguments.place_for_callbacks(), room.record.data(),
                            [&] { call_checked(fast, room); });
    } else {
      plan.runtime->fast_call = &fast;
      has_memory ? call_checked(fast, room)
                 : plan.thunk(plan.address, room.record.data(), room.result.data());
      plan.runtime->fast_call = nullptr;
      return true;
    }
  }

  /// The call, between the formulas that go before and after it.
  [[gnu::always_inline]] static void call_checked(FastCall& fast, Room& room) {
    const Plan& plan = *fast.plan;
    const Formula::Inputs inputs{room.record.data(), room.result.data(), room.lengths.data(), 1};
    fast.lengths = room.lengths.data();
    for (const Preparation& each : plan.preparations) {
      if (plan.requirements[each.index]->value(inputs) != 0) continue;
      fast.broken = plan.method->requirements[each.index];
      fast.is_unusual = true;
      return;
    }
    plan.thunk(plan.address, room.record.data(), room.result.data());
    if (yield == Yield::other && plan.result_length) {
      const bool is_null = read_pointer(room.result.data()) == nullptr;
      room.result_length = is_null ? -1 : plan.result_length->value(inputs);
    }
  }

  [[gnu::always_inline]] static bool put_all(Host& host, const Plan& plan, Arguments arguments,
                                             Room& room) {
    if constexpr (has_memory) {
      return put_memory(host, plan, arguments, room);
    } else if constexpr (tier != Tier::no_arguments) {
      const Step* step = plan.steps.data();
      std::size_t index = 0;
      do {
        std::byte* memory = room.record.data() + step->offset;
        if (!(tier == Tier::integers
                  ? put_integer(host, *step, arguments[index], memory)
                  : put_value(host, *step, arguments[index], memory, room.lengths[0]))) {
          return false;
        }
        ++step;
      } while (++index < arguments.size());
    }
    return true;
  }

  [[gnu::always_inline]] static bool put_value(Host& host, const Step& step, Value value,
                                               std::byte* memory, std::size_t& length) {
    if (step.op != Op::handle) return put_usual(host, step, value, memory, length);
    const HandleState* handle = host.handle_of(value);
    if (handle == nullptr) return put_null(host, step, value, memory);
    write(memory, handle->value);
    return handle->type == step.handle && handle->is_ready() &&
           (!step.is_invalidated || handle->is_idle());
  }

  /// Null unless nothing but its own memory has to be right.
  [[gnu::always_inline]] static const Object* free_object(Host& host, const Step& step,
                                                          Value value) {
    const Object* object = host.object_of(value);
    const bool is_free =
        object != nullptr && object->root->handle == nullptr && !object->root->is_dead &&
        (reinterpret_cast<std::uintptr_t>(object->data) & step.alignment_mask) == 0;
    return is_free ? object : nullptr;
  }

  [[gnu::always_inline]] static bool put_buffer(Host& host, const Step& step, Value value,
                                                std::byte* memory, std::size_t& length) {
    const Type& element = *step.element;
    length = 0;
    if (BufferView view; host.peek_buffer(value, element, view)) {
      write(memory, view.data);
      length = step.size == 1 ? view.size : view.size / step.size;
      return view.holds(element) && view.data != nullptr && (!is_guarded || view.is_immutable) &&
             (view.is_writable || !step.is_writable) &&
             (reinterpret_cast<std::uintptr_t>(view.data) & step.alignment_mask) == 0;
    }
    const Object* object = free_object(host, step, value);
    if (object == nullptr) return put_null(host, step, value, memory);
    write(memory, object->data);
    length = object->count;
    return object->holds(element) && !(is_guarded && object->root->is_struct_or_pins());
  }

  [[gnu::always_inline]] static bool put_struct(Host& host, const Step& step, Value value,
                                                std::byte* memory) {
    const Object* object = free_object(host, step, value);
    if (object == nullptr) return put_null(host, step, value, memory);
    if (object->is_buffer || object->type->structure != step.element->structure) return false;
    if (step.op == Op::struct_pointer) {
      write(memory, object->data);
    } else {
      copy_small(memory, object->data, step.size);
    }
    return true;
  }

  static bool put_callback(Host& host, const Step& step, Value value, std::byte* memory,
                           Room& room) {
    if constexpr (is_guarded) {
      void* unused = nullptr;
      if (host.is_function(value) && host.callable_of(value, unused) == nullptr) {
        room.guard.add_callback(step, host.reference(value));
        return true;
      }
    }
    return put_null(host, step, value, memory);
  }

  [[gnu::always_inline]] static bool put_memory(Host& host, const Plan& plan, Arguments arguments,
                                                Room& room) {
    std::size_t index = 0;
    for (const Step& step : plan.steps) {
      std::byte* memory = room.record.data() + step.offset;
      std::size_t& length = room.lengths[index];
      std::uint64_t& cell = room.cells[index++];
      bool is_put = true;
      if (step.op <= Op::handle) {
        is_put = put_value(host, step, arguments[step.argument], memory, length);
        if constexpr (is_guarded) {
          if (HandleState* handle =
                  step.op == Op::handle ? host.handle_of(arguments[step.argument]) : nullptr)
            room.guard.add_handle(*handle);
        }
      } else if (is_guarded && step.op == Op::scoped_callback) {
        is_put = put_callback(host, step, arguments[step.argument], memory, room);
      } else if (step.op == Op::buffer) {
        is_put = put_buffer(host, step, arguments[step.argument], memory, length);
      } else if (step.op >= Op::out_scalar) {
        cell = 0;
        write(memory, &cell);
        is_put = !step.is_visible || put_integer(host, step, arguments[step.argument],
                                                 reinterpret_cast<std::byte*>(&cell));
      } else if (step.op >= Op::struct_value) {
        is_put = put_struct(host, step, arguments[step.argument], memory);
      } else if (step.op == Op::sized_text) {
        std::string_view text;
        is_put = host.peek_text(arguments[step.argument], text);
        write(memory, text.data());
        length = text.size();
      } else if (step.op == Op::constant) {
        write(memory, step.bits);
      } else if (step.measured < index) {
        write(memory, room.lengths[step.measured]);
        is_put = step.admits(static_cast<std::int64_t>(room.lengths[step.measured]));
      }
      if (!is_put) [[unlikely]]
        return false;
    }
    return !plan.revisits_lengths || revisit_lengths(plan, room);
  }

  /// Lengths that come before their buffers, and buffers that must be of some length.
  static bool revisit_lengths(const Plan& plan, Room& room) {
    for (const Step& step : plan.steps) {
      if (step.op != Op::length) continue;
      write_word(size_of(step.scalar), room.record.data() + step.offset,
                 room.lengths[step.measured]);
      if (!step.admits(static_cast<std::int64_t>(room.lengths[step.measured]))) return false;
    }
    const std::size_t* length = room.lengths.data();
    return std::ranges::all_of(plan.steps, [&](const Step& step) {
      const Type& type = step.parameter->type;
      const std::size_t* own = length++;
      if (type.length == nullptr) return true;
      if (type.fixed_length) return type.admits_length(*own, *type.fixed_length);
      const Step& source = plan.steps[type.length->index];
      return type.admits_length(*own, static_cast<std::uint64_t>(read_word(
                                          source.scalar, room.record.data() + source.offset)));
    });
  }

  [[gnu::always_inline]] static Made make_result(Host& host, const Plan& plan, Room& room) {
    const Step& step = plan.result;
    const std::byte* result = room.result.data();
    if (step.op <= Op::boolean) return make_word(host, step.scalar, result);
    if (step.op == Op::struct_value) {
      Made made = host.make_object(plan.library, step.element->structure->type, 1, false);
      if (made) copy_small(host.object_of(made)->data, result, step.size);
      return made;
    }
    std::byte* pointer = read_pointer(result);
    if (pointer == nullptr) return step.nullable ? host.make_null() : Made{};
    if (step.op == Op::pointer) return host.make_pointer(pointer);
    const auto* characters = reinterpret_cast<const char*>(pointer);
    if (step.op == Op::text)
      return step.release == nullptr ? host.make_c_text(characters)
                                     : take_text(host, plan, characters, room);
    if (!has_memory || !range_of(Scalar::u32).holds(room.result_length)) return {};
    const std::string_view run(characters, static_cast<std::size_t>(room.result_length));
    return step.op == Op::buffer ? host.make_bytes(run) : host.make_text(run);
  }

  /// Owned text is copied here and released first, since a host may jump out of making a value.
  static Made take_text(Host& host, const Plan& plan, const char* owned, Room& room) {
    std::array<char, 256> copy;
    const std::string_view text(copy.data(), strnlen(owned, copy.size()));
    std::memcpy(copy.data(), owned, text.size());
    if (text.size() == copy.size() || find_invalid_utf8(text) || !plan.outputs.empty()) return {};
    Invocation releasing{.runtime = plan.runtime, .can_raise = false};
    run_release(*plan.result.release, reinterpret_cast<std::uintptr_t>(owned), releasing);
    write<void*>(room.result.data(), nullptr);  // The general tier must not release it again.
    return host.make_text(text);
  }

  template <std::size_t most>
  [[gnu::always_inline]] static bool give_outputs(Host& host, const Plan& plan, Room& room,
                                                  Return& given) {
    std::array<Made, most + 1> row;
    if (plan.returns_result && !(row[0] = make_result(host, plan, room))) return false;
    const std::size_t count = most == 1 ? 1 : plan.outputs.size();
    for (std::size_t at = 0; at < count; ++at) {
      const std::uint32_t index = plan.outputs[at];
      const auto* cell = reinterpret_cast<const std::byte*>(&room.cells[index]);
      if (!(row[at + 1] = make_word(host, plan.steps[index].scalar, cell))) return false;
    }
    given = plan.returns_result ? host.give({row.data(), count + 1})
                                : host.give({row.data() + 1, count});
    return true;
  }

  [[gnu::always_inline]] static bool give_all(Host& host, const Plan& plan, Room& room,
                                              Return& given) {
    if (!plan.ok_values.empty() && !plan.is_ok(read<std::int64_t>(room.result.data())))
      return false;
    if (!has_memory || plan.outputs.empty()) {
      Made made = plan.returns_result ? make_result(host, plan, room) : Made{};
      if (plan.returns_result && !made) return false;
      given = host.give({&made, plan.returns_result ? 1U : 0U});
      return true;
    }
    return plan.outputs.size() == 1 ? give_outputs<1>(host, plan, room, given)
                                    : give_outputs<fast_limits::outputs>(host, plan, room, given);
  }
};

template <MarshalHost Host>
[[gnu::noinline]] typename Host::Return guarded_entry(Host host, const Plan& plan,
                                                      typename Host::Arguments arguments) {
  return FastTier<Host, Tier::guarded, Yield::other>::call(host, plan, arguments);
}

/// `Entry<tier, yield>::call` for the plan's tier, which is not the general one.
template <template <Tier, Yield> typename Entry>
auto fast_entry(const Plan& plan) {
  constexpr auto for_tier = []<Tier tier>() {
    return std::array{&Entry<tier, Yield::nothing>::call, &Entry<tier, Yield::integer>::call,
                      &Entry<tier, Yield::f64>::call, &Entry<tier, Yield::other>::call};
  };
  static constexpr std::array entries {
    for_tier.template operator()<Tier::no_arguments>(),
    for_tier.template operator()<Tier::integers>(),
    for_tier.template operator()<Tier::values>(),
    for_tier.template operator()<Tier::memory>()
  };
  if (plan.tier == Tier::guarded) return &Entry<Tier::guarded, Yield::other>::call;
  return entries[static_cast<std::size_t>(plan.tier)][static_cast<std::size_t>(plan.yield)];
}

}  // namespace isthmus
