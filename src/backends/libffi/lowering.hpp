// A placement, told to libffi as a list of whole registers and stack words. libffi then classifies
// no type of the user's, so it passes unions and bit-fields, and its own faults with structs are
// never met.
#pragma once

#include <ffi.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "abi/placement.hpp"

namespace isthmus {

/// Its `ffi_cif` points into it, so it never moves.
class Lowering : public ffi_cif {
 public:
  explicit Lowering(Placement placement);
  Lowering(const Lowering&) = delete;
  Lowering& operator=(const Lowering&) = delete;

  /// Whether libffi accepts it.
  [[nodiscard]] bool prepare();

  [[nodiscard]] const Placement& placement() const { return placement_; }

  /// The arguments from here on are stack words, which lie side by side.
  [[nodiscard]] std::uint32_t register_count() const { return register_count_; }

  /// Where `piece` is, among the arguments that libffi takes or gives.
  [[nodiscard]] std::byte* locate(void* const* arguments, const Piece& piece) const;

  /// Where piece number `index` of the result is, in the result that libffi takes or gives.
  [[nodiscard]] std::byte* locate_result(void* result, std::size_t index) const;

  /// AArch64 keeps `x8` for the result's address, which libffi fills with that of its own result.
  [[nodiscard]] bool result_is_libffis() const;

 private:
  [[nodiscard]] bool is_aarch64() const;
  [[nodiscard]] ffi_type* type_of(Storage storage) const;
  [[nodiscard]] std::uint32_t position_of(const Piece& piece) const;
  void lower_arguments();
  ffi_type* lower_result();

  Placement placement_;
  std::uint32_t first_vector_ = 0;
  std::uint32_t register_count_ = 0;
  std::uint32_t home_size_ = 0;
  std::vector<ffi_type*> types_;
  std::array<ffi_type*, 5> result_members_{};
  ffi_type result_struct_{};
};

}  // namespace isthmus
