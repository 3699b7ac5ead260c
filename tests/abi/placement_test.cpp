// Golden placements. tests/signatures holds them against real compilers.
#include <gmock/gmock.h>

#include <deque>

#include "abi/describe.hpp"
#include "abi/sketch.hpp"
#include "model/layout.hpp"
#include "model/limits.hpp"

namespace isthmus::sketch {
namespace {

using enum Scalar;
using testing::HasSubstr;

/// The arguments from number `first` on, and the result.
std::string placed(const Target& target, const Signature& signature, std::size_t first = 0) {
  const auto placement = place(target, signature);
  if (!placement) return placement.error().message;
  const PlacementText words = describe(*placement);
  return text("{} -> {}", join(std::span(words.arguments).subspan(first), " | "), words.result);
}

/// One line for each convention, in their order.
using Golden = std::array<std::string_view, 4>;

void expect_placed(const Function& function, const Golden& golden, std::size_t first = 0) {
  for (const Target& target : Target::all()) {
    EXPECT_EQ(placed(target, Types(target).signature(function), first),
              golden.at(static_cast<std::size_t>(target.convention())))
        << target.triple();
  }
}

/// `count` parameters of one type, and then the rest.
std::vector<Sketch> after(std::size_t count, Scalar filler, std::vector<Sketch> rest) {
  rest.insert(rest.begin(), count, filler);
  return rest;
}

TEST(Placement, ScalarsTakeRegistersOfTheirKind) {
  expect_placed(
      {{i32, f64, pointer, f32, u8}, f32},
      {"rdi | xmm0 | rsi | xmm1 | rdx -> xmm0", "rcx | xmm1 | r8 | xmm3 | stack+32 -> xmm0",
       "x0 | v0 | x1 | v1 | x2 -> v0", "x0 | v0 | x1 | v1 | x2 -> v0"});
}

TEST(Placement, AStructMayStartInTheLastIntegerRegister) {
  expect_placed({after(5, i64, {f64, structure({i64, f64}), i32})},
                {"xmm0 | r9, xmm1 | stack+0 -> none",
                 "stack+40 | address of a copy in stack+48 | stack+56 -> none",
                 "v0 | x5, x6 | x7 -> none", "v0 | x5, x6 | x7 -> none"},
                5);
}

TEST(Placement, OnlySystemVGivesALeftOverRegisterToALaterArgument) {
  expect_placed({after(7, f64, {structure({f64, f64}), f32})},
                {"stack+0 | xmm7 -> none", "address of a copy in stack+56 | stack+64 -> none",
                 "stack+0 | stack+16 -> none", "stack+0 | stack+16 -> none"},
                7);
}

TEST(Placement, UnionsPackingAndBitFields) {
  expect_placed({{union_of({f64, i64}), packed(structure({i8, i32})),
                  structure({bits(u32, 20), bits(u8, 8)})},
                 union_of({f32, array(f32, 2)})},
                {"rdi | stack+0 | rsi -> xmm0", "rcx | address of a copy in rdx | r8 -> rax",
                 "x0 | x1 | x2 -> v0, v1", "x0 | x1 | x2 -> v0, v1"});
}

TEST(Placement, AnUnnamedBitFieldIsAnIntegerUnlessItHasNoWidth) {
  expect_placed(
      {{structure({f32, unnamed(bits(u32, 8))}), structure({f32, bits(u32, 0), f32})}},
      {"rdi | xmm0 -> none", "rcx | rdx -> none", "x0 | v0, v1 -> none", "x0 | v0, v1 -> none"});
}

TEST(Placement, AnUnalignedFieldAtAnyDepthSendsAStructToMemory) {
  expect_placed(
      {{structure({array(packed(structure({f32, u8})), 2)})}},
      {"stack+0 -> none", "address of a copy in rcx -> none", "x0, x1 -> none", "x0, x1 -> none"});
}

TEST(Placement, LargeResultsGoByAddress) {
  expect_placed({{i32}, structure({array(i64, 3)})},
                {"rsi -> address of the result in rdi", "rdx -> address of the result in rcx",
                 "x0 -> address of the result in x8", "x0 -> address of the result in x8"});
  expect_placed({{i32}, structure({array(u8, 3)})},
                {"rdi -> rax", "rdx -> address of the result in rcx", "x0 -> x0", "x0 -> x0"});
}

TEST(Placement, WideIntegers) {
  expect_placed({{i32, i128}, u128},
                {"rdi | rsi, rdx -> rax, rdx", "rcx | address of a copy in rdx -> xmm0",
                 "x0 | x2, x3 -> x0, x1", "x0 | x1, x2 -> x0, x1"});
  expect_placed({after(5, i64, {i128, i64})},
                {"stack+0 | r9 -> none", "address of a copy in stack+40 | stack+48 -> none",
                 "x6, x7 | stack+0 -> none", "x5, x6 | x7 -> none"},
                5);
}

TEST(Placement, OnlyApplePacksTheStack) {
  expect_placed({after(8, i64, {i8, i16, i8, i32})},
                {"stack+16 | stack+24 | stack+32 | stack+40 -> none",
                 "stack+64 | stack+72 | stack+80 | stack+88 -> none",
                 "stack+0 | stack+8 | stack+16 | stack+24 -> none",
                 "stack+0 | stack+2 | stack+4 | stack+8 -> none"},
                8);
}

TEST(Placement, VariadicArguments) {
  expect_placed({{pointer, f32, i8}, i32, 1},
                {"rdi | xmm0, as f64 | rsi -> rax", "rcx | xmm1 and rdx, as f64 | r8 -> rax",
                 "x0 | v0, as f64 | x1 -> x0", "x0 | stack+0, as f64 | stack+8 -> x0"});
}

TEST(Placement, OverAlignedArguments) {
  expect_placed({after(9, i64, {aligned(16, structure({i64})), aligned(64, structure({i64}))})},
                {"stack+32 | stack+64 -> none",
                 "address of a copy in stack+72 | address of a copy in stack+80 -> none",
                 "stack+8 | address of a copy in stack+24 -> none",
                 "stack+16 | address of a copy in stack+32 -> none"},
                9);
}

TEST(Placement, LongDoubleIsTheTargetsOwn) {
  expect_placed({{f80}, structure({f80})},
                {"stack+0 -> st0", "x86_64-windows has no `f80`", "aarch64-linux has no `f80`",
                 "aarch64-macos has no `f80`"});
  const Target arm{Cpu::aarch64, System::gnu_linux};
  EXPECT_EQ(placed(arm, Types(arm).signature({{f128}, structure({f128, f128})})), "v0 -> v0, v1");
}

TEST(Placement, RefusesWhatIsPastTheLimits) {
  const Target target = Target::host();
  const auto refusal = [&](const Function& function) {
    return placed(target, Types(target).signature(function));
  };
  const Sketch largest = structure({array(u8, limits::by_value_size)});
  EXPECT_THAT(refusal({{structure({})}}), HasSubstr("has 0 bytes"));
  EXPECT_THAT(refusal({{}, structure({largest, u8})}), HasSubstr("has 65537 bytes"));
  EXPECT_THAT(refusal({{largest, u8}}), HasSubstr("65537 bytes of arguments"));
  EXPECT_THAT(refusal({after(limits::parameters, u8, {u8})}), HasSubstr("4097 parameters"));
}

TEST(Placement, EachStructIsVisitedOnceHoweverManyPathsReachIt) {
  constexpr Golden golden{"xmm0 -> none", "rcx -> none", "v0 -> none", "v0 -> none"};
  for (const Target& target : Target::all()) {
    std::deque<Struct> unions;
    Field field;
    field.type = {.kind = TypeKind::scalar, .scalar = f32};
    for (int depth = 0; depth < 100; ++depth) {
      Struct& next = unions.emplace_back();
      next.is_union = true;
      next.packed = depth == 99;
      next.fields = {field, field};
      lay_out(target, next);
      field.type = {.kind = TypeKind::structure, .structure = &next};
    }
    EXPECT_EQ(placed(target, {{{.structure = &unions.back()}}}),
              golden.at(static_cast<std::size_t>(target.convention())));
  }
}

}  // namespace
}  // namespace isthmus::sketch
