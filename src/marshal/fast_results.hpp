// A fast call's results, where they are more than one plain number.
#pragma once

#include <array>
#include <cstring>

#include "marshal/fast_room.hpp"
#include "marshal/host.hpp"
#include "marshal/usual.hpp"
#include "support/unicode.hpp"

namespace isthmus {

template <MarshalHost Host, Tier tier>
class FastResults {
  using Made = typename Host::Made;
  using Return = typename Host::Return;
  using Room = FastRoom<tier>;

  /// Where the host may jump out of making a value, owned text is copied here and released first.
  static Made take_text(Host& host, const Plan& plan, const char* owned, Room& room) {
    if (!plan.outputs.empty()) return {};
    const auto release = [&] {
      Invocation releasing{.runtime = plan.runtime, .can_raise = false};
      run_release(*plan.result.release, reinterpret_cast<std::uintptr_t>(owned), releasing);
      write<void*>(room.result.data(), nullptr);  // The general tier must not release it again.
    };
    if constexpr (Host::raises_by_jump) {
      std::array<char, 256> copy;
      const auto ascii_size = short_ascii_length(owned);
      const std::size_t size = ascii_size ? *ascii_size : strnlen(owned, copy.size());
      if (size == copy.size() || (!ascii_size && find_invalid_utf8({owned, size}))) return {};
      std::memcpy(copy.data(), owned, size);
      release();
      return host.make_bytes({copy.data(), size});  // Which is all that such a host's text is.
    } else {
      Made made = host.make_c_text(owned);
      if (made) release();
      return made;
    }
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
      if (!(row[at + 1] = make_word(host, plan.steps[index], cell))) return false;
    }
    given = plan.returns_result ? host.give({row.data(), count + 1})
                                : host.give({row.data() + 1, count});
    return true;
  }

 public:
  [[gnu::always_inline]] static Made make_result(Host& host, const Plan& plan, Room& room) {
    const Step& step = plan.result;
    const std::byte* result = room.result.data();
    if (step.op <= Op::boolean) return make_word(host, step, result);
    if (step.op == Op::struct_value)
      return make_usual_struct(host, plan.library, *step.element->structure, result);
    std::byte* pointer = read_pointer(result);
    if (pointer == nullptr) return step.nullable ? host.make_null() : Made{};
    if (step.op == Op::pointer) return host.make_pointer(pointer);
    const auto* characters = reinterpret_cast<const char*>(pointer);
    if (step.op == Op::text)
      return step.release == nullptr ? host.make_c_text(characters)
                                     : take_text(host, plan, characters, room);
    if (!Room::has_memory || !range_of(Scalar::u32).holds(room.result_length)) return {};
    const std::string_view run(characters, static_cast<std::size_t>(room.result_length));
    return step.op == Op::buffer ? host.make_bytes(run) : host.make_text(run);
  }

  /// False if the outcome needs judging, such as a failed status or a null.
  [[gnu::always_inline]] static bool give_all(Host& host, const Plan& plan, Room& room,
                                              Return& given) {
    if (!plan.passes_status(room.result.data())) return false;
    if (!Room::has_memory || plan.outputs.empty()) {
      Made made = plan.returns_result ? make_result(host, plan, room) : Made{};
      if (plan.returns_result && !made) return false;
      given = host.give({&made, plan.returns_result ? 1U : 0U});
      return true;
    }
    return plan.outputs.size() == 1 ? give_outputs<1>(host, plan, room, given)
                                    : give_outputs<fast_limits::outputs>(host, plan, room, given);
  }
};

}  // namespace isthmus
