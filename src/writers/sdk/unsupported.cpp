#include "writers/sdk/unsupported.hpp"

#include <map>

#include "abi/placement.hpp"
#include "marshal/executable.hpp"
#include "model/used.hpp"

namespace isthmus::sdk {
namespace {

/// Follows a function to all that binding it would bind.
class CapabilityJudge {
 public:
  explicit CapabilityJudge(const Manifest& manifest) : target_(manifest.target) {
    for (const Manifest* each : with_used(manifest)) {
      for (const Method& method : each->methods) declared_[{each, method.name}] = &method;
    }
  }

  /// A function that leads back to itself is taken as sound meanwhile.
  Result<> judge(const Method& method, const std::string& subject, bool is_callback = false) {
    const auto [entry, is_new] = verdicts_.try_emplace({&method, is_callback});
    if (is_new) entry->second = examine(method, is_callback);
    return entry->second ? Result<>() : about(subject, entry->second.error());
  }

 private:
  Result<> examine(const Method& method, bool is_callback) {
    Result<> verdict = check_executable(method);
    if (verdict && method.call_kind == CallKind::c) {
      if (auto placed = place(target_, method.signature()); !placed) return failure_of(placed);
    }
    for (const Parameter& parameter : method.parameters) {
      if (verdict) verdict = examine_value(method, parameter, is_callback);
    }
    if (verdict) verdict = examine_value(method, method.result, is_callback);
    method.for_each_expression([&](const Expression* expression) {
      if (verdict) verdict = examine_callees(expression);
    });
    return verdict;
  }

  Result<> examine_value(const Method& method, const Parameter& value, bool is_callback) {
    const Type& type = value.received_type();
    const bool is_output = value.is_result || value.direction != Direction::in;
    if (type.kind == TypeKind::function && value.computed == nullptr) {
      return judge(*type.function, text("`{}`", value.name), is_output == is_callback)
          .and_then([&] { return examine_callees(value.raises); })
          .and_then([&] { return examine_callees(type.raises); });
    }
    if (!is_output) return {};
    if (is_callback) return check_callback_output(value);
    if (value.ownership != Ownership::owned) return {};
    const bool has_own_release = !value.release.empty() || type.handle == nullptr;
    const auto release = has_own_release
                             ? declared_.find({method.manifest, value.release})
                             : declared_.find({type.handle->manifest, type.handle->release});
    return release == declared_.end() || serves_only_as_release(*release->second)
               ? Result<>()
               : judge(*release->second, release->second->name);
  }

  Result<> examine_callees(const Expression* expression) {
    Result<> verdict;
    for_each_node(expression, [&](const Expression& node) {
      if (verdict && node.callee != nullptr) verdict = judge(*node.callee, node.callee->name);
    });
    return verdict;
  }

  Target target_;
  std::map<std::pair<const Manifest*, std::string_view>, const Method*> declared_;
  std::map<std::pair<const Method*, bool>, Result<>> verdicts_;
};

}  // namespace

std::vector<Refusal> find_unsupported(const Manifest& manifest) {
  CapabilityJudge judge(manifest);
  std::vector<Refusal> refusals;
  for (const Manifest* each : with_used(manifest)) {
    for (const Method& method : each->methods) {
      if (const Result<> verdict = judge.judge(method, method.name); !verdict)
        refusals.push_back({&method, verdict.error().message});
    }
  }
  return refusals;
}

}  // namespace isthmus::sdk
