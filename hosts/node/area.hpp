// The memory that one function's wrapper shares with its native entry, and the host that reads it.
#pragma once

#include "marshal/fast_room.hpp"
#include "node/reply.hpp"

namespace isthmus::node {

/// After a call, what the wrapper is to do.
enum class AreaState : std::uint8_t {
  done,      ///< Take the results from the area.
  declined,  ///< Nothing has happened: have the general tier make the call.
  finished,  ///< The general tier has finished it, with the outcome in the exchange.
  busy,      ///< A call is using the area, so one from its callback goes to the general tier.
};

/// It serves one call at a time. The wrapper's copies of structs follow it.
struct Area {
  struct Left {
    const Step* step;
    std::size_t index;
  };

  /// Only text, buffers, lists and functions come as arguments too.
  [[gnu::always_inline]] Value at(std::size_t index) const {
    return Value::of(cells[index], index < given_count ? given[index] : nullptr);
  }
  /// For the general tier, which looks at none that the wrapper has put.
  [[nodiscard]] Host::Arguments all(Scratch& scratch) const;
  /// The guarded tier is not told of callbacks, so it pins beforehand what one could move.
  void pin_buffers();

  Operation operation;  ///< First, so that the two have one address.
  AreaState state = AreaState::done;
  std::uint8_t left_count = 0;
  const Plan* plan;
  NodeRuntime* runtime;
  /// Each room starts as the next does, so the wrapper's offsets hold for all.
  union Rooms {
    Rooms() {}  // NOLINT(modernize-use-equals-default): no member is active yet.
    FastRoom<Tier::integers> bare;
    FastRoom<Tier::memory> memory;
    FastRoom<Tier::guarded> guarded;
  } rooms;
  std::array<Cell, fast_limits::parameters> cells;  ///< By argument.
  std::array<Left, fast_limits::parameters> left;   ///< The steps that the entry puts.
  std::size_t given_count = 0;
  std::array<napi_value, fast_limits::parameters> given;
};

class AreaHost : public ReplyHost {
 public:
  struct Arguments {
    Area* area;

    [[gnu::always_inline]] Value operator[](std::size_t index) const { return area->at(index); }
    [[nodiscard]] std::size_t size() const { return area->plan->visible; }
    [[nodiscard]] const void* origin() const { return area; }
    [[nodiscard]] void* place_for_callbacks() const {
      if (area->given_count > 0) area->pin_buffers();
      area->operation.callbacks = 0;
      return &area->operation;
    }
  };

  explicit AreaHost(Area& area) : ReplyHost(*area.runtime, area.operation) {}

  template <Tier tier>
  [[nodiscard]] FastRoom<tier>& room() const {
    if constexpr (tier == Tier::guarded) {
      new (&area().rooms.guarded.guard) GuardedCall;
      return area().rooms.guarded;
    } else if constexpr (tier == Tier::memory) {
      return area().rooms.memory;
    } else {
      return area().rooms.bare;
    }
  }
  [[nodiscard]] std::span<const Area::Left> steps_left() const {
    return {area().left.data(), area().left_count};
  }

  // The way from a fast tier to the general one.
  [[nodiscard]] Area& context() const { return area(); }
  static Return call_generally(Area& area, const Plan& /*plan*/, void* /*address*/,
                               Arguments /*arguments*/) {
    area.state = AreaState::declined;
    return nullptr;
  }
  static Return resume_generally(Area& area, const FastCall& fast, Arguments arguments,
                                 std::byte* record, std::byte* result);

  static bool is_in_record(Value value) { return value.tag() == Tag::copied; }
  /// The wrapper has seen that a view is a typed array of the right kind, and gives its size.
  /// `Area::pin_buffers` keeps it still.
  [[gnu::always_inline]] bool peek_buffer(Value value, const Type& element,
                                          BufferView& view) const {
    if (value.tag() == Tag::run) return view = view_run(value, element), true;
    if (value.tag() != Tag::view) return false;
    const auto size = static_cast<std::size_t>(static_cast<std::int64_t>(value.number()));
    if (size == 0) return false;
    view = {.data = runtime().in_place.elements_of(runtime().api, value.js()),
            .size = size,
            .is_writable = true,
            .is_immutable = true,
            .scalar = element.scalar};
    return true;
  }

  /// The wrapper reads the numbers for itself, and only the first can be anything else.
  [[gnu::always_inline]] Return give(std::span<Made> row) const {
    area().state = AreaState::done;
    if (row.empty() || row[0].js() != nullptr) return row.empty() ? nullptr : row[0].js();
    return reply(row.first(1));
  }

 private:
  [[nodiscard]] Area& area() const { return reinterpret_cast<Area&>(operation()); }
};

}  // namespace isthmus::node
