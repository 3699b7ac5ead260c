// Microsoft's "x64 calling convention".
#include <bit>

#include "abi/conventions.hpp"

namespace isthmus {
namespace {

/// "Parameter passing": anything that is not of 1, 2, 4 or 8 bytes goes by reference.
bool fits_register(const AbiType& type) {
  return type.size() <= 8 && std::has_single_bit(type.size());
}

/// A struct of floats still counts as an integer.
bool is_floating(const AbiType& type) { return type.structure == nullptr && is_real(type.scalar); }

/// "Return values". It has no 128-bit integer; gcc and clang both return one as they do `__m128`.
Passing place_result(const AbiType& type) {
  Passing value = unplaced(type);
  if (type.structure == nullptr && (is_real(type.scalar) || type.size() == 16)) {
    value.add({Storage::vector, 0, 0, value.size});
  } else {
    value.by_address = !fits_register(type);
    const Register holder = value.by_address ? x86_64::rcx : x86_64::rax;
    value.add({Storage::integer, holder, 0, travelling_size(value)});
  }
  return value;
}

}  // namespace

void place_win64(const Signature& signature, Placement& placement) {
  const std::span<const Register> integers = argument_registers(Convention::win64);
  if (signature.result) placement.result = place_result(*signature.result);
  placement.stack_size = win64_home_size;

  // An argument's position alone picks its register, of either kind.
  std::uint32_t position = placement.result.by_address ? 1 : 0;
  for (const AbiType& type : signature.parameters) {
    Passing value = unplaced(type, is_variadic(signature, placement.arguments.size()));
    value.by_address = !fits_register(type);
    const std::uint32_t size = travelling_size(value);
    if (position >= integers.size()) {
      push(placement, value, size, 8);
    } else if (is_floating(type)) {
      value.add({Storage::vector, position, 0, size});
      // "Varargs": a floating-point value goes in both registers.
      if (signature.variadic_from) value.mirror = integers[position];
    } else {
      value.add({Storage::integer, integers[position], 0, size});
    }
    placement.arguments.push_back(value);
    ++position;
  }
}

}  // namespace isthmus
