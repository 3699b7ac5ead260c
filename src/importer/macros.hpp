// The values of macros and of `static const` variables, as clang evaluates them.
#pragma once

#include <optional>

#include "importer/clang.hpp"

namespace isthmus::importer {

/// A variable's initial value as a literal, or the reason why it has none.
[[nodiscard]] Result<std::string> constant_value(CXCursor variable);

class Macros {
 public:
  Macros(const Unit& unit, const std::vector<CXCursor>& declarations);

  [[nodiscard]] bool is_last_definition(CXCursor macro) const;
  /// Null if there is no such macro.
  [[nodiscard]] CXCursor named(const std::string& name) const;
  /// What follows its name.
  [[nodiscard]] const std::vector<Token>& body_of(const std::string& name);

  /// Compiles `source` again, with a use of each of these macros after it, and forgets those that
  /// are no longer defined there.
  [[nodiscard]] Result<> evaluate(const Words& names, std::string source, const Request& request);
  /// An evaluated macro's value as a literal, or the reason why it has none.
  [[nodiscard]] const Result<std::string>& value_of(const std::string& name) const {
    return values_.at(name);
  }
  /// That value, in the base that the header writes it in.
  [[nodiscard]] std::string as_written(const std::string& name);
  /// The function that an evaluated macro comes to, or else its body if that is one token.
  [[nodiscard]] std::string name_behind(const std::string& name);

 private:
  /// What a name comes to, once the macros in it are replaced.
  struct Expansion {
    bool can_be_tried = true;
    std::uint64_t tokens = 1;  ///< Counted no further than just past the limit.
    std::uint32_t depth = 0;
  };
  struct Macro {
    CXCursor definition;
    std::optional<std::vector<Token>> body;
    std::optional<Expansion> expansion;
    std::string function;
  };

  [[nodiscard]] Expansion expansion_of(const std::string& name);

  const Unit& unit_;
  std::unordered_map<std::string, Macro> macros_;
  std::unordered_map<std::string, Result<std::string>> values_;
};

}  // namespace isthmus::importer
