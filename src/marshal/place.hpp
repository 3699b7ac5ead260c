// Where in a call a value stands, and the errors that name it. Text is built only on failure.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "marshal/memory.hpp"
#include "model/method.hpp"
#include "support/result.hpp"

namespace isthmus {

struct HandleState;
struct Plan;

[[nodiscard, gnu::cold]] Error wrong_count(const Plan& plan, std::size_t came);
[[nodiscard, gnu::cold]] Error unknown_parameter(const Plan& plan, std::string_view name);
/// `name` is empty if what came was not text.
[[nodiscard, gnu::cold]] Error unknown_type(std::string_view function, std::string_view name,
                                            std::string_view came);

/// A chain on the stack, from a value out to the function or struct that holds it.
struct Place {
  enum class Kind : std::uint8_t { subject, parameter, field, element };

  Kind kind = Kind::subject;
  const Place* outer = nullptr;
  union {
    const std::string* name;
    const Parameter* declared;
    std::size_t index;
  };

  [[nodiscard]] static Place of(const std::string& subject) { return {.name = &subject}; }
  [[nodiscard]] Place parameter(const Parameter& inner) const {
    return {.kind = Kind::parameter, .outer = this, .declared = &inner};
  }
  [[nodiscard]] Place field(const Field& inner) const {
    return {.kind = Kind::field, .outer = this, .name = &inner.name};
  }
  [[nodiscard]] Place element(std::size_t inner) const {
    return {.kind = Kind::element, .outer = this, .index = inner};
  }

  /// The parameter or field that this is somewhere inside.
  [[nodiscard]] const Place& outermost() const {
    return outer == nullptr || outer->outer == nullptr ? *this : outer->outermost();
  }

  /// Such as "draw: parameter `points`, element 3, field `x`".
  [[nodiscard]] std::string describe() const;

  template <typename... Arguments>
  [[nodiscard, gnu::cold]] Error fault(ErrorKind error,
                                       fmt::format_string<const Arguments&...> pattern,
                                       const Arguments&... arguments) const {
    return located(error, format_erased(pattern, fmt::make_format_args(arguments...)));
  }

  [[nodiscard, gnu::cold]] Error located(ErrorKind error, std::string_view cause) const;
  [[nodiscard]] Error mismatch(const Type& wanted, std::string_view came) const;
  [[nodiscard, gnu::cold]] Error out_of_range(std::string_view value, const Type& type,
                                              const IntegerRange& range) const;
  [[nodiscard, gnu::cold]] Error out_of_range(long double value, const Type& type) const;
  [[nodiscard, gnu::cold]] Error embedded_nul(std::size_t at) const;
  [[nodiscard, gnu::cold]] Error wrong_length(const Type& type, std::size_t came,
                                              Int128 wanted) const;
  [[nodiscard, gnu::cold]] Error unexpected_null(const Type& type) const;
  [[nodiscard, gnu::cold]] Error closed(const HandleState& handle) const;
  [[nodiscard, gnu::cold]] Error unknown_field(ErrorKind error, const Struct& structure,
                                               std::string_view field) const;
  [[nodiscard, gnu::cold]] Error no_memory(Uint128 count, std::size_t size) const;
};

}  // namespace isthmus
