// The classifiers behind `place`, and what they share.
#pragma once

#include <cstddef>
#include <cstdint>

#include "abi/placement.hpp"

namespace isthmus {

namespace x86_64 {
constexpr Register rax = 0;
constexpr Register rcx = 1;
constexpr Register rdx = 2;
constexpr Register rsi = 6;
constexpr Register rdi = 7;
}  // namespace x86_64

/// Each fills in a placement that has only its convention.
void place_system_v(const Signature& signature, Placement& placement);
void place_win64(const Signature& signature, Placement& placement);
void place_aarch64(const Signature& signature, Placement& placement);

/// Whether parameter `index` comes after the `...`.
[[nodiscard]] bool is_variadic(const Signature& signature, std::size_t index);

/// A value with no pieces yet. Integers are extended to 64 bits, which satisfies every convention's
/// rule and C's promotions at once.
[[nodiscard]] Passing unplaced(const AbiType& type, bool variadic = false);

/// The bytes that travel: those of the address, of the widened scalar, or of the value itself.
[[nodiscard]] std::uint32_t travelling_size(const Passing& value);

/// Puts `size` bytes of `value` at the next multiple of `alignment` on the stack.
void push(Placement& placement, Passing& value, std::uint32_t size, std::uint32_t alignment);

}  // namespace isthmus
