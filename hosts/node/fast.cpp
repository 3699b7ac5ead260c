#include "node/fast.hpp"

#include <cstddef>

#include "marshal/fast.hpp"
#include "marshal/fast_encoded.hpp"
#include "node/area.hpp"
#include "node/copying.hpp"
#include "node/entry.hpp"

namespace isthmus::node {
namespace {

constexpr std::size_t most_numbers = 64;

/// The general tier stands for the encoded one.
template <Tier tier, Yield yield, OpShape shape>
[[gnu::always_inline]] inline napi_value call_with(Area& area) {
  area.state = AreaState::busy;
  if constexpr (yield == Yield::other) area.operation.spilled = 0;
  try {
    if constexpr (tier == Tier::general) {
      return EncodedTier<AreaHost>::call(AreaHost(area), *area.plan, {&area});
    } else {
      return FastTier<AreaHost, tier, yield, shape>::call(AreaHost(area), *area.plan, {&area});
    }
  } catch (const std::bad_alloc&) {
    napi_value error = attempt(*area.runtime, [](Marshaller&, Host&) -> napi_value { throw; });
    area.state = AreaState::finished;
    return error;
  }
}

template <Tier tier, Yield yield, OpShape shape = OpShape{}>
struct WithoutValues {
  static void direct(const DirectCall& call) {
    call.give(call_with<tier, yield, shape>(call.subject<Area>()));
  }
  static napi_value wrapped(napi_env env, napi_callback_info info) {
    void* area = nullptr;
    napi_get_cb_info(env, info, nullptr, nullptr, nullptr, &area);
    return call_with<tier, yield, shape>(*static_cast<Area*>(area));
  }
  static constexpr Entry entry{direct, wrapped};
};

/// For a wrapper that passes arguments too.
template <Tier tier, Yield yield, OpShape shape = OpShape{}>
struct WithValues {
  [[gnu::noinline]] static napi_value run(Area& area) {
    Scratch scratch;
    area.operation.scratch = &scratch;
    return call_with<tier, yield, shape>(area);
  }
  static void direct(const DirectCall& call) {
    auto& area = call.subject<Area>();
    area.given[0] = call[0];
    for (std::size_t index = 1; index < area.given_count; ++index) {
      area.given[index] = call[index];
      asm("");  // Vectors would cost more than these few words do.
    }
    call.give(run(area));
  }
  static napi_value wrapped(napi_env env, napi_callback_info info) {
    void* data = nullptr;
    napi_get_cb_info(env, info, nullptr, nullptr, nullptr, &data);
    Area& area = *static_cast<Area*>(data);
    std::size_t count = area.given_count;
    napi_get_cb_info(env, info, &count, area.given.data(), nullptr, nullptr);
    return run(area);
  }
  static constexpr Entry entry{direct, wrapped};
};

/// Up to the last that has to come as a value.
std::size_t count_given(const Plan& plan) {
  std::size_t count = 0;
  for (const Step& step : plan.steps) {
    const bool is_passed = step.op == Op::text || step.op == Op::sized_text ||
                           step.op == Op::buffer || step.op >= Op::scoped_callback;
    if (is_passed && step.is_visible) count = step.argument + 1;
  }
  return count;
}

using Left = std::span<const Area::Left>;

/// For the commonest steps that a wrapper leaves.
template <Yield yield>
std::optional<Entry> find_shaped_entry(const Plan& plan, Left steps) {
  if (plan.revisits_lengths || plan.has_checks) return std::nullopt;
  std::optional<Entry> found;
  const auto consider = [&]<template <Tier, Yield, OpShape> typename Way, OpShape shape> {
    if (shape.matches(steps, [](const Area::Left& left) { return left.step->op; }))
      found = Way<Tier::memory, yield, shape>::entry;
  };
  consider.template operator()<WithoutValues, OpShape{Op::handle, Op::handle}>();
  consider.template operator()<WithoutValues, OpShape{Op::struct_pointer, Op::struct_pointer}>();
  consider.template operator()<WithValues, OpShape{Op::text, Op::text}>();
  consider.template operator()<WithValues, OpShape{Op::buffer, Op::length}>();
  return found;
}

template <Yield yield>
Entry choose_entry(const Plan& plan, Left steps) {
  if (plan.tier == Tier::guarded) {
    return count_given(plan) > 0 ? WithValues<Tier::guarded, yield>::entry
                                 : WithoutValues<Tier::guarded, yield>::entry;
  }
  if (const auto shaped = find_shaped_entry<yield>(plan, steps)) return *shaped;
  if (count_given(plan) > 0) return WithValues<Tier::memory, yield>::entry;
  const bool is_bare = steps.empty() && !plan.has_checks;
  return is_bare ? WithoutValues<Tier::integers, yield>::entry
                 : WithoutValues<Tier::memory, yield>::entry;
}

Entry choose_entry(const Plan& plan, Left steps) {
  if (plan.has_encoded_tier) return WithValues<Tier::general, Yield::other>::entry;
  const Type& result = plan.method->result.type;
  const bool is_read_by_wrapper =
      !plan.returns_result || plan.result.op <= Op::pointer || is_flat(result.structure);
  return is_read_by_wrapper && plan.ok_values.size() <= plan.ok_pair.size()
             ? choose_entry<Yield::nothing>(plan, steps)
             : choose_entry<Yield::other>(plan, steps);
}

/// Of a flat struct; too many for any other.
std::size_t count_numbers(const Struct& structure) {
  if (structure.is_union || structure.alignment > room_alignment) return most_numbers + 1;
  std::size_t count = 0;
  for (const Field& field : structure.fields) {
    const bool is_number = field.type.is_word();
    const bool is_struct = field.type.kind == TypeKind::structure;
    if (field.bits || field.is_hidden() || field.name.empty() || !(is_number || is_struct))
      return most_numbers + 1;
    count += is_struct ? std::max<std::size_t>(count_numbers(*field.type.structure), 1) : 1;
    if (count > most_numbers) break;
  }
  return count;
}

using Room = FastRoom<Tier::memory>;

bool has_cell(const Step& step) {
  return step.op == Op::out_scalar || step.op == Op::inout_integer;
}

}  // namespace

bool is_flat(const Struct* structure) {
  return structure != nullptr && count_numbers(*structure) <= most_numbers;
}

const Struct* flat_struct_of(const Parameter& parameter) {
  const Type& type = parameter.type;
  const bool is_ref = type.kind == TypeKind::reference && type.access == Access::ref;
  const Struct* structure = is_ref ? type.element->structure : type.structure;
  return is_flat(structure) ? structure : nullptr;
}

bool has_entry(const Plan& plan) {
  return plan.address != nullptr && (plan.tier != Tier::general || plan.has_encoded_tier);
}

bool is_put_by_wrapper(const Plan& plan, const Step& step) {
  return plan.tier != Tier::general && (step.op <= Op::boolean || has_cell(step));
}

std::size_t offset_in_area(const Plan& plan, const Step& step) {
  constexpr std::size_t room = offsetof(Area, rooms);
  if (&step == &plan.result) return room + offsetof(Room, result);
  if (!has_cell(step)) return room + offsetof(Room, record) + step.offset;
  return room + offsetof(Room, cells) + ((&step - plan.steps.data()) * sizeof(std::uint64_t));
}

napi_value describe_area(Api api) {
  return api.object({{"size", api.number(align_up(sizeof(Area), room_alignment))},
                     {"state", api.number(offsetof(Area, state))},
                     {"cells", api.number(offsetof(Area, cells))},
                     {"declined", api.number(static_cast<int>(AreaState::declined))},
                     {"busy", api.number(static_cast<int>(AreaState::busy))}});
}

/// What is the same in every call goes into the record now.
napi_value make_entries(NodeRuntime& runtime, const Plan& plan, void* memory) {
  Area& area =
      *new (memory) Area{.plan = &plan, .runtime = &runtime, .given_count = count_given(plan)};
  Room& room = area.rooms.memory;
  for (std::size_t index = 0; index < plan.steps.size(); ++index) {
    const Step& step = plan.steps[index];
    if (step.op == Op::constant) {
      write_word(size_of(step.scalar), room.record.data() + step.offset, step.bits);
    } else if (has_cell(step)) {
      write(room.record.data() + step.offset, &room.cells[index]);
    } else if (!is_put_by_wrapper(plan, step)) {
      area.left[area.left_count++] = {&step, index};
    }
  }
  const Left steps = std::span(area.left).first(area.left_count);
  const bool has_others = std::ranges::any_of(steps, [](const Area::Left& left) {
    return flat_struct_of(*left.step->parameter) == nullptr;
  });
  const Entry usual = choose_entry(plan, steps);
  const Entry for_copies = has_others ? usual : choose_entry(plan, {});
  napi_value entry = usual.make(runtime, &area);
  const Api api = runtime.api;
  return api.object({{"entry", entry},
                     {"entryForCopies",
                      for_copies.direct == usual.direct ? entry : for_copies.make(runtime, &area)},
                     {"givenCount", api.number(area.given_count)}});
}

Host::Arguments Area::all(Scratch& scratch) const {
  const std::span values = allocate_values(scratch, plan->visible);
  for (std::size_t index = 0; index < values.size(); ++index) values[index] = at(index);
  return values;
}

void Area::pin_buffers() {
  bool may_call_back = runtime->live_callbacks > 0;
  for (std::size_t index = 0; index < given_count; ++index)
    may_call_back |= Host::is_function(at(index));
  for (std::size_t index = 0; may_call_back && index < given_count; ++index) {
    if (BufferView view; at(index).tag() == Tag::view)
      Host(*runtime, operation).read_buffer(at(index), byte_type(), *operation.scratch, view);
  }
}

napi_value AreaHost::resume_generally(Area& area, const FastCall& fast, Arguments /*arguments*/,
                                      std::byte* record, std::byte* result) {
  napi_value finished = attempt(*area.runtime, [&](Marshaller& marshaller, Host& /*host*/) {
    return marshaller.resume(fast, area.all(marshaller.scratch()), record, result);
  });
  area.state = AreaState::finished;
  return finished;
}

Invocation& NodeRuntime::secure(FastCall& call) {
  return secure_once(*this, call, nullptr, [&](Call& secured) {
    const Host::Arguments arguments =
        has_entry(*call.plan) ? static_cast<const Area*>(call.arguments)->all(secured.scratch)
                              : copied_arguments(call);
    const HandleScope scope(api);
    Pending ignored;
    Operation operation{&secured.scratch, &ignored, Reach::callback};
    Host host(*this, operation);
    Marshaller(host, secured).secure(*call.plan, arguments);
  });
}

}  // namespace isthmus::node
