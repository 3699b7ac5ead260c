// The model written back as declarations, for messages and for help.
#pragma once

#include <string>

#include "model/method.hpp"

namespace isthmus {

[[nodiscard]] std::string spell(const Type& type);
[[nodiscard]] std::string spell(const Expression& expression);
[[nodiscard]] std::string spell(const Operand& value);
/// Its words and type, without its name.
[[nodiscard]] std::string spell(const Parameter& parameter);
/// `name(parameters) -> result clauses`, or `fn(…)` for a function pointer.
[[nodiscard]] std::string spell(const Method& method);

}  // namespace isthmus
