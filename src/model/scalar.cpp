#include "model/scalar.hpp"

namespace isthmus {

std::string_view name_of(Scalar scalar) {
  constexpr std::array<std::string_view, 16> names{"bool", "i8",  "i16",  "i32",    "i64",  "i128",
                                                   "u8",   "u16", "u32",  "u64",    "u128", "f32",
                                                   "f64",  "f80", "f128", "pointer"};
  return names[static_cast<std::size_t>(scalar)];
}

}  // namespace isthmus
