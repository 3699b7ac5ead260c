#include "model/validate.hpp"

#include "model/validation/context.hpp"

namespace isthmus {
namespace validation {
namespace {

/// False past the limit of depth, where a long chain would only give the same fault again and
/// again.
bool define_declarations(Context& context) {
  Manifest& manifest = context.manifest;
  const auto visit = [&](auto& declarations, const auto& work) {
    for (auto& each : declarations) {
      if (context.is_too_deep) return;
      work(each);
    }
  };
  const auto define_type = [&](auto& each) { define(context, TypeDeclaration(&each), each.span); };
  const auto define_whole = [&](auto& each) { define(context, each, each.span); };
  visit(manifest.constants, define_whole);
  visit(manifest.aliases, define_type);
  visit(manifest.enums, define_type);
  visit(manifest.handles, define_type);
  visit(manifest.statuses, define_type);
  visit(manifest.structs, define_type);
  visit(manifest.structs, define_whole);
  visit(manifest.methods, [&](Method& method) { resolve_signature(context, method); });
  return !context.is_too_deep;
}

void check_values(Context& context) {
  for (const Enum& enumeration : context.manifest.enums) {
    for (const Constant* member : enumeration.members) {
      check_assignable(context, *member->expression, enumeration.type);
    }
  }
  for (Variable& variable : context.manifest.variables) {
    resolve(context, variable.type, Position::in_place);
    bind_length(context, variable.type, Scope{});
    check_storable(context, variable.type, "a variable");
  }
  for (Status& status : context.manifest.statuses) {
    bind_success(context, status.success,
                 {.result = &status.type, .in_status = true, .may_call = true});
  }
}

void check_functions(Context& context) {
  consume_in_releases(context);
  // By index, since a `sizeof` in one of them can add another.
  for (std::size_t index = 0; index < context.function_types.size(); ++index) {
    check_method(context, *context.function_types[index]);
  }
  for (Method& method : context.manifest.methods) check_method(context, method);
  for (Expression* call : context.manifest.initializers) bind(context, *call, {.may_call = true});
  while (!context.fallbacks.empty()) {
    const auto [raises, callback] = context.fallbacks.back();
    context.fallbacks.pop_back();
    bind_raises(context, *raises, *callback);
  }
  check_calls_end(context);
}

}  // namespace
}  // namespace validation

Result<SharedManifest> validate(std::unique_ptr<Manifest> draft, Diagnostics& diagnostics) {
  if (draft->prefixes.size() > limits::prefixes) {
    diagnostics.error({}, text("it has more than the limit of {} prefixes", limits::prefixes));
    return diagnostics.failure();
  }
  validation::Context context(*draft, diagnostics);
  if (!validation::define_declarations(context)) return diagnostics.failure();
  validation::give_public_names(*draft, diagnostics);
  validation::check_values(context);
  validation::check_functions(context);
  if (diagnostics.count() > 0) return diagnostics.failure();
  return SharedManifest(std::move(draft));
}

}  // namespace isthmus
