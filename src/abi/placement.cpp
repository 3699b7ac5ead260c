#include "abi/placement.hpp"

#include <algorithm>

#include "abi/conventions.hpp"
#include "model/limits.hpp"

namespace isthmus {
namespace {

Result<> check_value(const Target& target, const AbiType& type) {
  if (type.structure != nullptr) {
    if (type.structure->size != 0 && type.structure->size <= limits::by_value_size) return {};
    return fail(ErrorKind::unsupported, "`{}` has {} bytes; only 1 to {} are passed by value",
                type.structure->name, type.structure->size, limits::by_value_size);
  }
  const bool is_wide_real = type.scalar == Scalar::f80 || type.scalar == Scalar::f128;
  if (!is_wide_real || type.scalar == target.scalar_named("c_longdouble")) return {};
  return fail(ErrorKind::unsupported, "{} has no `{}`", target.triple(), name_of(type.scalar));
}

Result<> check(const Target& target, const Signature& signature) {
  if (signature.parameters.size() > limits::parameters) {
    return fail(ErrorKind::unsupported, "{} parameters are more than the limit of {}",
                signature.parameters.size(), limits::parameters);
  }
  for (const AbiType& parameter : signature.parameters) {
    if (auto checked = check_value(target, parameter); !checked) return checked;
  }
  if (signature.record_size() > limits::by_value_size) {
    return fail(ErrorKind::unsupported, "{} bytes of arguments are more than the limit of {}",
                signature.record_size(), limits::by_value_size);
  }
  return signature.result ? check_value(target, *signature.result) : Result<>();
}

}  // namespace

bool is_variadic(const Signature& signature, std::size_t index) {
  return signature.variadic_from && index >= *signature.variadic_from;
}

Passing unplaced(const AbiType& type, bool variadic) {
  Passing value;
  value.size = type.size();
  value.alignment = type.alignment();
  if (type.structure != nullptr || value.size >= 8) return value;
  if (type.scalar != Scalar::f32) {
    value.widening = is_signed(type.scalar) ? Widening::sign : Widening::zero;
  } else if (variadic) {
    value.widening = Widening::to_double;
  }
  return value;
}

std::uint32_t travelling_size(const Passing& value) {
  return value.by_address || value.widening != Widening::none ? 8 : value.size;
}

void push(Placement& placement, Passing& value, std::uint32_t size, std::uint32_t alignment) {
  const auto at = static_cast<std::uint32_t>(align_up(placement.stack_size, alignment));
  value.add({Storage::stack, at, 0, size});
  placement.stack_size = at + size;
  placement.stack_alignment = std::max(placement.stack_alignment, alignment);
}

std::span<const Register> argument_registers(Convention convention) {
  using namespace x86_64;
  static constexpr std::array<Register, 6> system_v{rdi, rsi, rdx, rcx, 8, 9};
  static constexpr std::array<Register, 4> win64{rcx, rdx, 8, 9};
  static constexpr std::array<Register, 8> aarch64{0, 1, 2, 3, 4, 5, 6, 7};
  if (convention == Convention::system_v) return system_v;
  if (convention == Convention::win64) return win64;
  return aarch64;
}

Result<Placement> place(const Target& target, const Signature& signature) {
  if (auto checked = check(target, signature); !checked) return failure_of(checked);
  Placement placement;
  placement.convention = target.convention();
  placement.arguments.reserve(signature.parameters.size());
  switch (placement.convention) {
    case Convention::system_v: place_system_v(signature, placement); break;
    case Convention::win64: place_win64(signature, placement); break;
    case Convention::aapcs64:
    case Convention::apple_arm64: place_aarch64(signature, placement); break;
  }
  placement.stack_size = static_cast<std::uint32_t>(align_up(placement.stack_size, 8));
  return placement;
}

}  // namespace isthmus
