// The GNU ld scripts that stand in for a library, as glibc's libm.so does.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace isthmus {

/// The paths, file names and `-lNAME`s in its INPUT and GROUP commands; none for any other text.
[[nodiscard]] std::vector<std::string> linker_script_inputs(std::string_view script);

}  // namespace isthmus
