// The addon's functions on values: making them, their fields and elements, and `unsafe`.
#pragma once

#include "node/request.hpp"

namespace isthmus::node {

[[nodiscard]] std::span<const NativeFunction> value_functions();

}  // namespace isthmus::node
