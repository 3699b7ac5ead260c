// The signatures for which a compiler departs from the ABI document, or from itself.
#pragma once

#include "model/signature.hpp"

namespace isthmus::signatures {

[[nodiscard]] bool gcc_strays_on_system_v(const Signature& signature);
[[nodiscard]] bool clang_strays_on_system_v(const Signature& signature);
[[nodiscard]] bool gcc_strays_on_win64(const Signature& signature);
[[nodiscard]] bool gcc_strays_on_aapcs64(const Signature& signature);
[[nodiscard]] bool clang_strays_on_apple(const Signature& signature);

}  // namespace isthmus::signatures
