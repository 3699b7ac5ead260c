// What random signatures do not show: the limits, and values that compilers leave unspecified.
#include <cfenv>
#include <cstdio>
#include <memory>
#include <numeric>

#include "backends/capabilities.hpp"
#include "backends/on_each_backend.hpp"
#include "model/limits.hpp"

namespace isthmus::sketch {
namespace {

using testing::HasSubstr;

INSTANTIATE_TEST_SUITE_P(Backends, OnEachBackend,
                         testing::ValuesIn(all_backends().begin(), all_backends().end()),
                         [](const auto& test) { return std::string(test.param->name()); });

std::int64_t same_word(std::int64_t word) { return word; }

TEST_P(OnEachBackend, ANarrowResultIgnoresTheBitsAboveIt) {
  const auto returned = [](Scalar scalar, std::int64_t word) {
    return call<std::int64_t>(must(thunk_for(backend(), {{i64}, scalar})), same_word, word);
  };
  EXPECT_EQ(returned(boolean, 0x7777777777777700), 0);
  EXPECT_EQ(returned(i8, 0x77777777777777FC), -4);
  EXPECT_EQ(returned(u16, 0x777777777777FFFC), 0xFFFC);
  EXPECT_EQ(returned(i32, 0x77777777FFFFFFFC), -4);
  EXPECT_EQ(returned(u32, 0x77777777FFFFFFFC), 0xFFFFFFFC);
}

TEST_P(OnEachBackend, ANarrowArgumentIsExtended) {
  const auto passed = [](Scalar scalar) {
    return call<std::int64_t>(must(thunk_for(backend(), {{scalar}, i64})), same_word,
                              std::int8_t{-4});
  };
  EXPECT_EQ(passed(i8), -4);
  EXPECT_EQ(passed(u8), 252);
}

TEST_P(OnEachBackend, VariadicArgumentsArePromoted) {
  const Thunk thunk = must(thunk_for(backend(), {{pointer, u64, pointer, f32, i8, u16}, i32, 3}));
  std::array<char, 32> line{};
  const char* format = "%.2f %d %d";
  EXPECT_EQ(call<int>(thunk, std::snprintf, line.data(), line.size(), format, 1.25F,
                      std::int8_t{-4}, std::uint16_t{65535}),
            13);
  EXPECT_STREQ(line.data(), "1.25 -4 65535");
}

TEST_P(OnEachBackend, LongDoubleResultsLeaveTheX87StackClean) {
  const Sketch boxed = structure({Target::host().scalar_named("c_longdouble").value_or(f64)});
  const auto halve = [](void*, const void* record, void* result) {
    *static_cast<long double*>(result) = read_from<long double>(record) / 2;
  };
  const Trampoline callback = must(callback_for(backend(), {{boxed}, boxed}, halve));
  const Thunk thunk = must(thunk_for(backend(), {{boxed}, boxed}));
  std::feclearexcept(FE_ALL_EXCEPT);
  for (int round = 0; round < 20; ++round) {
    EXPECT_EQ(call<long double>(thunk, callback.address(), 1.0L / 3), 1.0L / 6);
  }
  EXPECT_EQ(std::fetestexcept(FE_INVALID), 0);
}

struct Largest {
  std::array<std::uint16_t, limits::by_value_size / 2> words;
};

Largest reversed(Largest value) {
  std::ranges::reverse(value.words);
  return value;
}

TEST_P(OnEachBackend, TheLargestStructGoesBothWays) {
  const Sketch largest = structure({array(u16, limits::by_value_size / 2)});
  const auto value = std::make_unique<Largest>();
  std::iota(value->words.begin(), value->words.end(), 0);
  const Thunk thunk = must(thunk_for(backend(), {{largest}, largest}));
  EXPECT_TRUE(call<Largest>(thunk, reversed, *value).words == reversed(*value).words);

  const auto reverse = [](void*, const void* record, void* result) {
    *static_cast<Largest*>(result) = reversed(read_from<Largest>(record));
  };
  const Trampoline callback = must(callback_for(backend(), {{largest}, largest}, reverse));
  EXPECT_TRUE(reinterpret_cast<decltype(&reversed)>(callback.address())(*value).words ==
              reversed(*value).words);
}

TEST_P(OnEachBackend, TheMostParametersAllArrive) {
  Function function;
  while (function.parameters.size() < limits::parameters) {
    function.parameters.insert(function.parameters.end(), {i8, f64, u128, structure({u8, u8, u8})});
  }
  std::vector<std::uint8_t> sent(Types(Target::host()).signature(function).record_size());
  std::ranges::generate(sent, [next = 0]() mutable { return next++ % 251; });
  std::vector<std::uint8_t> got(sent.size());
  const auto keep = [](void* context, const void* record, void*) {
    auto& kept = *static_cast<std::vector<std::uint8_t>*>(context);
    std::memcpy(kept.data(), record, kept.size());
  };
  const Trampoline callback = must(callback_for(backend(), function, keep, &got));
  must(thunk_for(backend(), function))(callback.address(), sent.data(), nullptr);
  EXPECT_TRUE(got == sent);
}

struct alignas(limits::alignment) PageAligned {
  std::int64_t value;
};

[[gnu::no_sanitize_address]] std::int64_t value_if_aligned(PageAligned argument) {
  const volatile auto address = reinterpret_cast<std::uintptr_t>(&argument);
  return address % limits::alignment == 0 ? argument.value : -1;
}

TEST_P(OnEachBackend, AnOverAlignedArgumentIsAlignedOrRefusedByName) {
  const auto thunk = thunk_for(backend(), {{aligned(limits::alignment, structure({i64}))}, i64});
  if (is_jit() || Target::host().cpu == Cpu::aarch64) {
    EXPECT_EQ(call<std::int64_t>(must(thunk), value_if_aligned, PageAligned{7}), 7);
  } else {
    ASSERT_FALSE(thunk);
    EXPECT_EQ(thunk.error().kind, ErrorKind::unsupported);
    EXPECT_THAT(thunk.error().message, HasSubstr(std::string(capability::over_aligned_stack)));
  }
}

TEST_P(OnEachBackend, EqualShapesShareTheirCode) {
  const auto identity = [](const Function& function) {
    const Thunk thunk = must(thunk_for(backend(), function));
    return std::pair(thunk.entry, thunk.data);
  };
  EXPECT_EQ(identity({{i64, f64}, u64}),
            identity({{pointer, structure({f64})}, structure({i32, i32})}));
  EXPECT_NE(identity({{i32}}), identity({{u32}}));
}

TEST_P(OnEachBackend, CodeForAnotherCpuIsRefused) {
  const Cpu other = Target::host().cpu == Cpu::x86_64 ? Cpu::aarch64 : Cpu::x86_64;
  const auto thunk = thunk_for(backend(), {}, {other, System::gnu_linux});
  ASSERT_FALSE(thunk);
  EXPECT_THAT(thunk.error().message, HasSubstr("cannot run on " + Target::host().triple()));
}

/// Follows saved frame pointers, as a debugger does where it has no unwind tables.
[[gnu::noinline, gnu::no_sanitize_address]] bool frames_lead_to(const void* wanted) {
  const void* frame = __builtin_frame_address(0);
  for (int depth = 0; depth < 8 && frame != wanted; ++depth) {
    frame = *static_cast<const void* const*>(frame);
  }
  return frame == wanted;
}

TEST(Jit, FramePointersLeadThroughThunksAndCallbacks) {
  Backend& jit = *all_backends().front();
  const auto walk = [](void*, const void* record, void* result) {
    *static_cast<bool*>(result) = frames_lead_to(read_from<void*>(record));
  };
  const Trampoline callback = must(callback_for(jit, {{pointer}, boolean}, walk));
  EXPECT_TRUE(call<bool>(must(thunk_for(jit, {{pointer}, boolean})), callback.address(),
                         __builtin_frame_address(0)));
}

#if defined(__x86_64__)

constexpr Target windows{Cpu::x86_64, System::windows};

/// What a Win64 callee really gets for a 24-byte struct.
[[gnu::ms_abi]] bool overwrite_if_aligned(std::array<std::int64_t, 3>* argument) {
  argument->fill(0);
  return reinterpret_cast<std::uintptr_t>(argument) % 16 == 0;
}

TEST_P(OnEachBackend, AWin64CalleeChangesOnlyItsOwnCopy) {
  std::array<std::int64_t, 3> record{1, 2, 3};
  alignas(16) std::array<std::int64_t, 2> result{};
  must(thunk_for(backend(), {{structure({i64, i64, i64})}, boolean}, windows))(
      reinterpret_cast<void*>(overwrite_if_aligned), record.data(), result.data());
  EXPECT_EQ(result[0], 1);
  EXPECT_THAT(record, testing::ElementsAre(1, 2, 3));
}

/// Sets `rsi`, `rdi`, `xmm6` and `xmm15` to 1, calls `callback` as Win64 does, and adds them up.
[[gnu::naked]] std::int64_t sum_of_preserved_registers(void* /*callback*/) {
  asm("sub $40, %rsp; mov %rdi, %rax; mov $1, %esi; mov $1, %edi;"
      "movq %rsi, %xmm6; movq %rsi, %xmm15; call *%rax;"
      "movq %xmm6, %rax; movq %xmm15, %rcx; add %rcx, %rax; add %rsi, %rax; add %rdi, %rax;"
      "add $40, %rsp; ret");
}

TEST_P(OnEachBackend, AWin64CallbackPreservesWhatItsCallerCountsOn) {
  const auto clobber = [](void*, const void*, void*) {
    asm volatile("xor %%esi, %%esi; xor %%edi, %%edi; pxor %%xmm6, %%xmm6; pxor %%xmm15, %%xmm15" ::
                     : "rsi", "rdi", "xmm6", "xmm15");
  };
  const Trampoline callback = must(callback_for(backend(), {}, clobber, nullptr, windows));
  // Through a volatile pointer, because the compiler cannot see which registers that function uses.
  const volatile auto sum = sum_of_preserved_registers;
  EXPECT_EQ(sum(callback.address()), 4);
}

#endif

}  // namespace
}  // namespace isthmus::sketch
