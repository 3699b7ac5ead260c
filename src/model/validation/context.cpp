#include "model/validation/context.hpp"

namespace isthmus::validation {

bool Context::descend(Span span) {
  if (depth_ < limits::definition_depth) {
    ++depth_;
    return true;
  }
  is_too_deep = true;
  error(span, text("definitions nest deeper than the limit of {}", limits::definition_depth),
        "declare each one before those that use it");
  return false;
}

bool Context::report_cycle(const Declaration& declaration, Span use) {
  const auto found = names.types.find(declaration.name);
  if (found != names.types.end() && std::holds_alternative<Struct*>(found->second)) {
    error(use, text("`{}` contains itself", declaration.name),
          text("point to it instead: `ref {}?`", declaration.name));
  } else {
    error(use, text("`{}` is defined in terms of itself", declaration.name), "break the cycle");
  }
  return false;
}

}  // namespace isthmus::validation
