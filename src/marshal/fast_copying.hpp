// The fast tier for calls whose values pass through memory of ours, or need a formula. It also gets
// a second look at what the memory tier declines, such as a list. Like the others, it never judges.
#pragma once

#include <array>

#include "marshal/fast_arguments.hpp"
#include "marshal/fast_results.hpp"
#include "marshal/library.hpp"
#include "marshal/usual_plain.hpp"

namespace isthmus {

/// For a plan that `has_copying_tier`. `tier` is the memory or the guarded one, whose ops it runs.
template <MarshalHost Host, Tier tier>
class CopyingTier {
  using Value = typename Host::Value;
  using Made = typename Host::Made;
  using Return = typename Host::Return;
  using Arguments = typename Host::Arguments;
  using Usual = FastArguments<Host, tier>;
  using Inside = decltype(std::declval<Host>().inside());

 public:
  [[gnu::noinline]] static Return call(Host host, const Plan& plan, Arguments arguments) {
    Room room;
    // First, since making it may run finalizers, or fail.
    if (plan.new_handle != nullptr && !make_handle(host, plan, room)) return host.failed();
    FastCall fast{.plan = &plan, .arguments = arguments.origin(), .lengths = room.lengths.data()};
    const auto call_c = [&] { plan.has_checks ? room.call_and_measure(fast) : room.call(plan); };
    if (arguments.size() != plan.visible || !put_all(host, plan, arguments, room) ||
        !run_fast(fast, arguments, room, call_c)) [[unlikely]] {
      mark_as_rare();
      return Host::call_generally(host.context(), plan, plan.address, arguments);
    }
    if (Return given{}; !fast.is_unusual && plan.passes_status(room.result.data()) &&
                        give_all(host, plan, room, given)) [[likely]] {
      return given;
    }
    mark_as_rare();
    return Host::resume_generally(host.context(), fast, arguments, room.record.data(),
                                  room.result.data());
  }

 private:
  struct Room : FastRoom<tier> {
    /// Null if there is not that much left.
    std::byte* take(Uint128 size) {
      if (size > spare.size() - used) return nullptr;
      const std::size_t rounded = align_up(static_cast<std::size_t>(size), 16);
      return spare.data() + std::exchange(used, used + rounded);
    }
    /// The record's slot for `step` then points to it.
    std::byte* take(const Step& step, Uint128 size) {
      std::byte* taken = take(size);
      write(this->record.data() + step.offset, taken);
      return taken;
    }

    Made new_handle;
    Made lent_bytes;  ///< That the last output is written into.
    std::size_t used = 0;
    alignas(16) std::array<std::byte, fast_limits::copies> spare;
  };

  static bool make_handle(Host& host, const Plan& plan, Room& room) try {
    const Handle& type = *plan.new_handle->parameter->type.handle;
    room.new_handle = host.make_handle(plan.library->home_of(type), type);
    return static_cast<bool>(room.new_handle);
  } catch (const std::bad_alloc&) {
    return true;  // The general tier will try again, and report it.
  }

  static Made open_handle(Host& host, const Plan& plan, const std::byte* memory, Room& room) try {
    const Step& step = *plan.new_handle;
    const auto value = read<std::uintptr_t>(memory);
    if (value == 0 || !room.new_handle) return {};
    plan.runtime->handles.open_owned(*host.handle_of(room.new_handle), value, step.release);
    return std::move(room.new_handle);
  } catch (const std::bad_alloc&) {
    return {};
  }

  static bool put_list(Host& host, const Step& step, Value value, std::size_t& length, Room& room) {
    Items<Inside> items;
    if (!host.inside().peek_list(host.as_inside(value), items)) return false;
    length = items.size();
    std::byte* copy = room.take(step, Uint128{length} * step.size);
    return copy != nullptr && put_usual_items(host.inside(), *step.element, items, copy);
  }

  static bool put_wide_text(Host& host, const Step& step, Value value, std::size_t& length,
                            Room& room) {
    std::string_view text;
    length = 0;
    if (!host.peek_text(value, text))
      return put_null(host, step, value, room.record.data() + step.offset);
    std::byte* units = room.take(step, (Uint128{text.size()} + 1) * step.size);
    if (units == nullptr || text.find('\0') != text.npos || find_invalid_utf8(text)) return false;
    length = widen(text, step.size, units);
    write_word(step.size, units + (length * step.size), 0);
    return true;
  }

  static bool put_copy(Host& host, const Step& step, std::size_t& length, Arguments arguments,
                       Room& room) {
    if (step.copy >= Copy::out_run) return step.copy != Copy::none;  // These wait for the rest.
    if (step.copy >= Copy::out_value) {
      const std::size_t size = step.parameter->type.size();
      std::byte* cell = room.take(step, size);
      return cell != nullptr && (zero_small(cell, size), true);
    }
    const Value value = arguments[step.argument];
    if (step.copy == Copy::list) return put_list(host, step, value, length, room);
    if (step.copy == Copy::wide_text) return put_wide_text(host, step, value, length, room);
    std::byte* memory = room.record.data() + step.offset;
    if (step.copy == Copy::pointee) {
      // C may compare or return the address of a script's own struct.
      if (step.parameter->direction == Direction::in && host.object_of(value) != nullptr)
        return false;
      memory = room.take(step, step.size);
    }
    return memory != nullptr &&
           put_usual_plain(host.inside(), *step.element, host.as_inside(value), memory);
  }

  static bool prepare(Host& host, const Plan& plan, const Preparation& preparation, Room& room) {
    if (preparation.kind == Preparation::Kind::require)
      return room.value(*plan.requirements[preparation.index]) != 0;
    const Step& step = plan.steps[preparation.index];
    const Int128 value = room.value(*plan.formulas[preparation.index].before);
    if (preparation.kind == Preparation::Kind::compute) {
      std::byte* memory = step.parameter->direction == Direction::in
                              ? room.record.data() + step.offset
                              : room.take(step, sizeof(value));
      if (memory == nullptr || !range_of(step.scalar).holds(value)) return false;
      return write_integer(step.scalar, memory, static_cast<Uint128>(value)), true;
    }
    if (value < 0 || value > UINT32_MAX) return false;
    const auto length = room.lengths[preparation.index] = static_cast<std::size_t>(value);
    if constexpr (LendsBytes<Host>) {
      if (step.is_bytes && length > 0 && preparation.index == plan.outputs.back()) {
        std::byte* run = host.lend_bytes(length, room.lent_bytes);
        return write(room.record.data() + step.offset, run), run != nullptr;
      }
    }
    std::byte* run = room.take(step, (length + 1) * step.size);
    return run != nullptr && (zero_small(run, (length + 1) * step.size), true);
  }

  [[gnu::always_inline]] static bool put_all(Host& host, const Plan& plan, Arguments arguments,
                                             Room& room) {
    std::size_t index = 0;
    for (const Step& step : plan.steps) {
      if (!(step.op != Op::general && Usual::put_step(host, step, index, arguments, room)) &&
          !put_copy(host, step, room.lengths[index], arguments, room)) [[unlikely]]
        return false;
      ++index;
    }
    if (plan.revisits_lengths && !Usual::put_lengths(plan, room)) return false;
    for (const Preparation& each : plan.preparations) {
      if (!prepare(host, plan, each, room)) return false;
    }
    return !plan.checks_lengths || Usual::check_lengths(plan, room);
  }

  [[gnu::always_inline]] static Made make_run(Host& host, const Plan& plan, std::uint32_t index,
                                              Room& room) {
    const Step& step = plan.steps[index];
    const std::byte* run = read_pointer(room.record.data() + step.offset);
    const bool is_text = step.parameter->type.kind == TypeKind::string;
    std::size_t length = room.lengths[index];
    if (const auto& used = plan.formulas[index].used) {
      const Int128 count = room.value(*used);
      if (count < 0 || count > Int128{length}) return {};
      length = static_cast<std::size_t>(count);
    } else if (is_text) {
      length = count_until_zero(run, 1, length);
    }
    if constexpr (LendsBytes<Host>) {
      if (room.lent_bytes && index == plan.outputs.back()) {
        Made bytes = host.take_bytes(room.lent_bytes, length);
        if (!bytes && !room.lent_bytes)
          write<void*>(room.record.data() + step.offset, nullptr);  // Lost.
        return bytes;
      }
    }
    const std::string_view bytes(reinterpret_cast<const char*>(run), length);
    if (is_text) return host.make_text(bytes);
    return step.is_bytes ? host.make_bytes(bytes)
                         : make_word_list(host, *step.element, run, length);
  }

  /// Of a scalar, or of a struct that pins nothing.
  static Made make_plain(Host& host, const Plan& plan, const Type& type, const std::byte* memory) {
    if (type.kind == TypeKind::scalar) return make_usual_scalar(host, type, memory);
    return make_usual_struct(host, plan.library, *type.structure, memory);
  }

  static Made make_result(Host& host, const Plan& plan, Room& room) {
    const Step& step = plan.result;
    const std::byte* result = room.result.data();
    if (step.copy == Copy::value) return make_plain(host, plan, *step.element, result);
    if (step.copy == Copy::new_handle) return open_handle(host, plan, result, room);
    if (step.copy == Copy::none) return FastResults<Host, tier>::make_result(host, plan, room);
    if (read_pointer(result) == nullptr) return step.nullable ? host.make_null() : Made{};
    // Copied first, since making an object may run a finalizer that frees it.
    const Int128 count = step.copy == Copy::list ? room.result_length : 1;
    const Uint128 size = static_cast<Uint128>(count) * step.element->size();
    std::byte* copy = count < 0 ? nullptr : room.take(size);
    if (copy == nullptr) return {};
    copy_small(copy, read_pointer(result), static_cast<std::size_t>(size));
    return step.copy == Copy::list
               ? make_word_list(host, *step.element, copy, static_cast<std::size_t>(count))
               : make_plain(host, plan, *step.element, copy);
  }

  static Made make_output(Host& host, const Plan& plan, std::uint32_t index, Room& room) {
    const Step& step = plan.steps[index];
    if (step.copy == Copy::out_run) return make_run(host, plan, index, room);
    const std::byte* cell = read_pointer(room.record.data() + step.offset);
    return step.copy == Copy::new_handle ? open_handle(host, plan, cell, room)
                                         : make_plain(host, plan, step.parameter->type, cell);
  }

  [[gnu::always_inline]] static bool give_all(Host& host, const Plan& plan, Room& room,
                                              Return& given) {
    if (plan.yield == Yield::integer || plan.yield == Yield::f64) {
      Made number = make_word(host, plan.result, room.result.data());
      return number && (given = host.give({&number, 1}), true);
    }
    const std::size_t first_output = plan.returns_result ? 1 : 0;
    const std::size_t count = first_output + plan.outputs.size();
    const auto give = [&](std::span<Made> row) __attribute__((always_inline)) {
      for (std::size_t at = 0; at < count; ++at) {
        row[at] = at < first_output
                      ? make_result(host, plan, room)
                      : make_output(host, plan, plan.outputs[at - first_output], room);
        if (!row[at]) return false;
      }
      given = host.give(row.first(count));
      return true;
    };
    if (Made only; count <= 1) return give({&only, 1});
    std::array<Made, fast_limits::copied_outputs + 1> row;
    return give(row);
  }
};

/// The next tier for a call that the simpler ones cannot make.
template <MarshalHost Host>
[[gnu::always_inline]] inline typename Host::Return call_by_copying(
    Host& host, const Plan& plan, typename Host::Arguments arguments) {
  if constexpr (PeeksInside<Host> && !FillsRecord<Host>) {
    if (plan.has_copying_tier && !plan.needs_guard && !plan.is_watched())
      return CopyingTier<Host, Tier::memory>::call(host, plan, arguments);
    if (plan.has_copying_tier && plan.can_be_guarded)
      return CopyingTier<Host, Tier::guarded>::call(host, plan, arguments);
  }
  return Host::call_generally(host.context(), plan, plan.address, arguments);
}

}  // namespace isthmus
