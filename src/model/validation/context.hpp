// What the passes of validation share, and the passes themselves.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "model/limits.hpp"
#include "model/manifest.hpp"
#include "model/spelling.hpp"
#include "model/validation/names.hpp"
#include "support/diagnostics.hpp"

namespace isthmus::validation {

/// A type that could not be resolved stays `named`, and later passes say no more about it.
inline bool is_faulty(const Type& type) {
  return type.kind == TypeKind::named || (type.element != nullptr && is_faulty(*type.element));
}

/// The names that an expression may use, besides constants.
struct Scope {
  const Method* method = nullptr;
  const Type* result = nullptr;  ///< Set once the call has returned.
  bool in_status = false;        ///< `errno`, and the names of handle types.
  bool may_call = false;
  bool is_skipped = false;  ///< A constant condition rules it out, so it is never evaluated.
};

struct Context {
  Context(Manifest& draft, Diagnostics& sink) : manifest(draft), diagnostics(sink), names(draft) {}

  void error(Span span, std::string message, std::string help = {}) {
    diagnostics.error(span, std::move(message), std::move(help));
  }

  /// Declarations are defined on first use, so their order does not matter. Runs `work` unless it
  /// has run; false if `declaration` depends on itself, or on too long a chain of others.
  template <typename Work>
  bool define(const Declaration& declaration, Span use, const Work& work) {
    const auto [entry, is_new] = defined_.try_emplace(&declaration, false);
    if (!is_new) return entry->second || report_cycle(declaration, use);
    if (!descend(use)) {
      defined_.erase(&declaration);
      return false;
    }
    work();
    ascend();
    defined_[&declaration] = true;
    return true;
  }

  /// Offers `nearest` the names, until that would make a large, faulty file slow to refuse.
  template <typename Table>
  void suggest_from(const Table& table, NearestMatch& nearest) {
    constexpr std::size_t most_comparisons = 500'000;
    if (comparisons_ > most_comparisons) return;
    comparisons_ += table.size();
    for (const auto& entry : table) nearest.consider(entry.first);
  }

  /// Counts every recursion through definitions against one limit, which bounds the stack.
  [[nodiscard]] bool descend(Span span);
  void ascend() { --depth_; }

  Manifest& manifest;
  Diagnostics& diagnostics;
  Names names;
  std::vector<Method*> function_types;  ///< Those that declarations have reached.
  std::vector<std::pair<Expression*, const Method*>> fallbacks;  ///< Each type's `raises`.
  bool is_too_deep = false;

 private:
  bool report_cycle(const Declaration& declaration, Span use);

  std::unordered_map<const Declaration*, bool> defined_;
  std::size_t comparisons_ = 0;
  std::uint32_t depth_ = 0;
};

/// Where a type stands, which decides whether `[T; 16]` is the elements or a pointer to them.
enum class Position : std::uint8_t { argument, in_place, pointee };

// types.cpp
void resolve(Context& context, Type& type, Position position);
void resolve_signature(Context& context, Method& method);
/// The type that a declaration names, or null after a fault.
const Type* define(Context& context, const TypeDeclaration& declaration, Span use);
/// Makes sure that the size of `type` is known.
bool complete(Context& context, Type& type);
/// Reports what cannot be stored in a field, an element or a variable.
void check_storable(Context& context, const Type& type, std::string_view where);

// structs.cpp
bool define(Context& context, Struct& structure, Span use);

// expressions.cpp
Sort bind(Context& context, Expression& expression, const Scope& scope);
void bind_condition(Context& context, Expression& expression, const Scope& scope);
void bind_integer(Context& context, Expression& expression, const Scope& scope);
/// Binds the `n` of `[T; n]` or `string(n)`.
void bind_length(Context& context, Type& type, const Scope& scope);
std::optional<std::uint64_t> constant_count(Context& context, Expression& expression);
bool define(Context& context, const Constant& constant, Span use);
/// Reports a value that `type` cannot take.
void check_assignable(Context& context, const Expression& value, const Type& type);
[[nodiscard]] Sort sort_of(const Type& type);

// methods.cpp
void check_method(Context& context, Method& method);
void bind_raises(Context& context, Expression& raises, const Method& callback);
void bind_success(Context& context, Success& success, const Scope& scope);

// ownership.cpp
/// A function that releases a handle consumes it, whether or not its declaration says so.
void consume_in_releases(Context& context);
void check_ownership(Context& context, Method& method);
/// Reports what a host function could not do as a callback of this type.
void check_callback(Context& context, const Type& type);

// order.cpp
void order_preparations(Context& context, Method& method);
void check_calls_end(Context& context);

}  // namespace isthmus::validation
