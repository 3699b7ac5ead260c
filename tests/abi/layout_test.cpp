// Golden layouts, where the targets differ. tests/signatures holds them against real compilers.
#include <gtest/gtest.h>

#include <array>

#include "abi/sketch.hpp"

namespace isthmus::sketch {
namespace {

using enum Scalar;

/// Each line is "size/alignment", then each field's first bit. The lines are in the conventions'
/// order.
void expect_layout(const Sketch& sketch, const std::array<std::string_view, 4>& golden) {
  for (const Target& target : Target::all()) {
    Types types(target);
    const Struct& structure = *types.type(sketch).structure;
    std::string found = text("{}/{}", structure.size, structure.alignment);
    for (const Field& field : structure.fields) {
      found += text(" {}", (8 * field.offset) + field.bit_offset);
    }
    EXPECT_EQ(found, golden.at(static_cast<std::size_t>(target.convention()))) << target.triple();
  }
}

void expect_layout_everywhere(const Sketch& sketch, std::string_view golden) {
  expect_layout(sketch, {golden, golden, golden, golden});
}

TEST(Layout, FieldsArePaddedToTheirAlignment) {
  expect_layout_everywhere(structure({u8, f64, array(i16, 3)}), "24/8 0 64 128");
  expect_layout_everywhere(union_of({array(u8, 5), i32}), "8/4 0 0");
  expect_layout_everywhere(packed(structure({u8, i32})), "5/1 0 8");
  expect_layout_everywhere(aligned(64, structure({u8})), "64/64 0");
}

TEST(Layout, ABitFieldNeverCrossesItsUnit) {
  expect_layout_everywhere(structure({bits(u32, 20), bits(u32, 20)}), "8/4 0 32");
}

TEST(Layout, MicrosoftSharesAUnitOnlyAmongTypesOfOneSize) {
  expect_layout(structure({bits(u32, 20), bits(u8, 8)}),
                {"4/4 0 24", "8/4 0 32", "4/4 0 24", "4/4 0 24"});
}

TEST(Layout, PackedBitFieldsLieEndToEndExceptOnWindows) {
  expect_layout(packed(structure({bits(u32, 20), bits(u32, 20)})),
                {"5/1 0 20", "8/1 0 32", "5/1 0 20", "5/1 0 20"});
}

TEST(Layout, UnnamedBitFieldsAlignTheStructOnlyOnSomeTargets) {
  expect_layout(structure({u8, bits(u32, 0), u8}),
                {"5/1 0 32 32", "2/1 0 8 8", "8/4 0 32 32", "5/1 0 32 32"});
  expect_layout(structure({u8, unnamed(bits(u32, 3))}),
                {"2/1 0 8", "8/4 0 32", "4/4 0 8", "2/1 0 8"});
}

TEST(Layout, OnWindowsPackingKeepsARequestedAlignment) {
  expect_layout(packed(structure({u8, aligned(8, structure({u8}))})),
                {"9/1 0 8", "16/8 0 64", "9/1 0 8", "9/1 0 8"});
}

}  // namespace
}  // namespace isthmus::sketch
