// Where a C compiler puts each field of a struct or union.
#pragma once

#include "model/target.hpp"
#include "model/type.hpp"

namespace isthmus {

/// Sets each field's `offset` and `bit_offset`, and the struct's `size`, `alignment` and
/// `natural_alignment`. Its fields' types are laid out already, and each is within the size limit.
void lay_out(const Target& target, Struct& structure);

}  // namespace isthmus
