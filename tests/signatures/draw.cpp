#include "signatures/draw.hpp"

#include <initializer_list>
#include <random>
#include <utility>

#include "abi/placement.hpp"

namespace isthmus::signatures {
namespace {

using enum Scalar;
using sketch::Sketch;

/// No draw shares an expression with another, since compilers order operands differently.
class Drawer {
 public:
  Drawer(const Target& target, std::uint64_t seed)
      : target_(target),
        long_double_(target.scalar_named("c_longdouble").value_or(f64)),
        engine_(seed) {}

  sketch::Function function() {
    sketch::Function drawn;
    if (chance(75)) use_up_registers(drawn.parameters);
    for (std::uint32_t left = below(5); left > 0; --left) drawn.parameters.push_back(value());
    // These show whether the values before them took the right registers and stack.
    for (std::uint32_t left = below(4); left > 0; --left) drawn.parameters.emplace_back(scalar());
    if (chance(90)) drawn.result = value();
    if (!drawn.parameters.empty() && chance(20)) {
      drawn.variadic_from = 1 + below(drawn.parameters.size());
    }
    return drawn;
  }

 private:
  std::uint32_t below(std::size_t bound) { return static_cast<std::uint32_t>(engine_() % bound); }
  bool chance(std::uint32_t percent) { return below(100) < percent; }
  Scalar one_of(std::initializer_list<Scalar> all) { return all.begin()[below(all.size())]; }

  Scalar integer() { return one_of({boolean, i8, u8, i16, u16, i32, u32, i64, u64}); }
  Scalar real() { return one_of({f32, f64}); }

  Scalar scalar() {
    if (chance(12)) return one_of({i128, u128, long_double_, pointer});
    return chance(40) ? real() : integer();
  }

  void use_up_registers(std::vector<Sketch>& parameters) {
    const auto registers = argument_registers(target_.convention()).size();
    std::size_t integers = chance(75) ? registers + 1 - below(5) : below(3);
    std::size_t reals = chance(45) ? 9 - below(6) : below(2);
    // On Win64 both kinds draw on the same four positions.
    if (target_.convention() == Convention::win64) {
      reals = below(integers + 1);
      integers -= reals;
    }
    while (integers + reals > 0) {
      const bool is_real = below(integers + reals) < reals;
      --(is_real ? reals : integers);
      parameters.emplace_back(is_real ? real() : integer());
    }
  }

  Sketch value() {
    if (chance(25)) return scalar();
    if (chance(2))
      return sketch::structure({sketch::array(u8, 1 + below(chance(20) ? 5000 : 300))});
    only_ = chance(25) ? std::optional(one_of({f32, f32, f64, f64, long_double_})) : std::nullopt;
    // Most structs should be small enough for registers, and few draws are.
    const std::uint64_t largest = chance(only_ ? 30 : 70) ? 16 : 200;
    while (true) {
      Sketch drawn = aggregate(0);
      if (sketch::Types(target_).type(drawn).size() <= largest) return drawn;
    }
  }

  Sketch aggregate(std::uint32_t depth) {
    Sketch drawn = sketch::structure({});
    const std::uint32_t bit_field_chance = !only_ && chance(25) ? 65 : 3;
    for (std::uint32_t left = 1 + below(4); left > 0; --left) {
      drawn.parts.push_back(chance(bit_field_chance) ? bit_field() : field(depth));
    }
    // C wants a named member.
    if (drawn.parts.back().unnamed && drawn.parts.front().unnamed) {
      drawn.parts.emplace_back(only_.value_or(integer()));
    }
    drawn.is_union = chance(20);
    drawn.packed = chance(15);
    if (chance(10)) drawn.alignment = chance(50) ? 16 : 1U << below(7);
    return drawn;
  }

  Sketch field(std::uint32_t depth) {
    Sketch drawn = only_ && chance(95) ? *only_ : scalar();
    if (depth < 2 && chance(20)) drawn = aggregate(depth + 1);
    if (drawn.kind == TypeKind::structure && chance(30)) return sketch::unnamed(std::move(drawn));
    while (chance(15)) drawn = sketch::array(std::move(drawn), 1 + below(4));
    return drawn;
  }

  Sketch bit_field() {
    const Scalar unit = chance(3) ? one_of({i128, u128}) : integer();
    Sketch drawn = sketch::bits(unit, chance(15) ? 0 : 1 + below(bits_of(unit)));
    if (chance(15)) drawn.unnamed = true;
    return drawn;
  }

  Target target_;
  Scalar long_double_;
  std::mt19937_64 engine_;
  std::optional<Scalar> only_;  ///< Set while drawing what is likely to be homogeneous.
};

}  // namespace

sketch::Function draw_function(const Target& target, std::uint64_t seed) {
  return Drawer(target, seed).function();
}

}  // namespace isthmus::signatures
