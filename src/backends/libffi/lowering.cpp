#include "backends/libffi/lowering.hpp"

#include <algorithm>
#include <utility>

namespace isthmus {
namespace {

ffi_abi abi_of([[maybe_unused]] Convention convention) {
#if defined(__x86_64__)
  if (convention == Convention::win64) return FFI_WIN64;
#endif
  return FFI_DEFAULT_ABI;
}

}  // namespace

Lowering::Lowering(Placement placement) : ffi_cif{}, placement_(std::move(placement)) {}

/// Not `ffi_prep_cif_var`, even for a variadic function: the placement has applied those rules, and
/// libffi always sets `al` on System V.
bool Lowering::prepare() {
  lower_arguments();
  return ffi_prep_cif(this, abi_of(placement_.convention), static_cast<unsigned>(types_.size()),
                      lower_result(), types_.data()) == FFI_OK;
}

bool Lowering::is_aarch64() const {
  return placement_.convention == Convention::aapcs64 ||
         placement_.convention == Convention::apple_arm64;
}

bool Lowering::result_is_libffis() const { return is_aarch64() && placement_.result.by_address; }

/// A type that fills one place of that kind, and whose bits libffi leaves alone.
ffi_type* Lowering::type_of(Storage storage) const {
  if (storage == Storage::integer || storage == Storage::stack) return &ffi_type_uint64;
  return storage == Storage::x87 || is_aarch64() ? &ffi_type_longdouble : &ffi_type_double;
}

std::uint32_t Lowering::position_of(const Piece& piece) const {
  if (piece.storage == Storage::vector) return first_vector_ + piece.at;
  const auto integers = argument_registers(placement_.convention);
  return static_cast<std::uint32_t>(std::ranges::find(integers, piece.at) - integers.begin());
}

/// The integer registers come first, so that any word after them spills. On Win64 the two kinds
/// share positions, and libffi loads both from each: that is every `mirror`.
void Lowering::lower_arguments() {
  const auto integers =
      static_cast<std::uint32_t>(argument_registers(placement_.convention).size());
  const bool is_win64 = placement_.convention == Convention::win64;
  first_vector_ = is_win64 ? 0 : integers;
  home_size_ = is_win64 ? win64_home_size : 0;
  const std::uint32_t stack_words = (placement_.stack_size - home_size_) / 8;

  const auto occupy = [&](const Piece& piece) {
    const std::uint32_t position = position_of(piece);
    if (position >= types_.size()) types_.resize(position + 1, &ffi_type_uint64);
    types_[position] = type_of(piece.storage);
  };
  if (stack_words != 0) types_.resize(integers, &ffi_type_uint64);
  if (placement_.result.by_address && !result_is_libffis()) occupy(placement_.result.first());
  for (const Passing& value : placement_.arguments) {
    if (value.first().storage != Storage::stack) std::ranges::for_each(value.pieces(), occupy);
  }
  register_count_ = static_cast<std::uint32_t>(types_.size());
  types_.resize(register_count_ + stack_words, &ffi_type_uint64);
}

ffi_type* Lowering::lower_result() {
  const auto pieces = placement_.result.pieces();
  if (result_is_libffis()) {
    result_members_ = {&ffi_type_uint64, &ffi_type_uint64, &ffi_type_uint64};
  } else if (pieces.size() > 1) {
    std::ranges::transform(pieces, result_members_.begin(),
                           [&](const Piece& piece) { return type_of(piece.storage); });
  } else {
    return pieces.empty() ? &ffi_type_void : type_of(pieces.front().storage);
  }
  result_struct_ = {.type = FFI_TYPE_STRUCT, .elements = result_members_.data()};
  return &result_struct_;
}

std::byte* Lowering::locate(void* const* arguments, const Piece& piece) const {
  if (piece.storage != Storage::stack) {
    return static_cast<std::byte*>(arguments[position_of(piece)]);
  }
  return static_cast<std::byte*>(arguments[register_count_]) + (piece.at - home_size_);
}

std::byte* Lowering::locate_result(void* result, std::size_t index) const {
  const std::size_t stride = type_of(placement_.result.first().storage)->size;
  return static_cast<std::byte*>(result) + (index * stride);
}

}  // namespace isthmus
