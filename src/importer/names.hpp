// Names for the imported file, where C's several namespaces become one.
#pragma once

#include <cstdint>
#include <string_view>
#include <unordered_set>

#include "importer/clang.hpp"

namespace isthmus::importer {

/// Whether the declaration language can have it as a name at all.
[[nodiscard]] bool is_usable_name(std::string_view name);
/// Whether a type of this name would be taken for a built-in one, or for a word such as `out`.
[[nodiscard]] bool is_language_word(std::string_view name);
/// Whether it matches one of the shell patterns.
[[nodiscard]] bool matches_any(const Words& patterns, const std::string& name);

/// A name that is taken gains an underscore. Types ask last, so they are the ones to give way.
class Names {
 public:
  explicit Names(const Words& prefixes) : prefixes_(prefixes) {}

  /// These two give the same answer each time that they are asked.
  const std::string& function(const std::string& c_name) { return ordinary(c_name, for_function); }
  const std::string& value(const std::string& c_name) { return ordinary(c_name, for_value); }
  [[nodiscard]] std::string new_type(const std::string& wanted) { return claim(wanted, for_type); }

 private:
  /// Bits, which two uses of one name must not share.
  enum Use : std::uint8_t { for_type = 1, for_function = 2, for_value = for_type | for_function };

  const std::string& ordinary(const std::string& c_name, Use use);
  std::string claim(const std::string& wanted, Use use);

  const Words& prefixes_;
  std::unordered_map<std::string, std::string> ordinary_;
  std::unordered_map<std::string, unsigned> type_attempts_;
  std::unordered_map<std::string, unsigned> public_{{"types", for_value}, {"unsafe", for_value}};
};

/// For the parameters of one function, or the fields of one struct.
class LocalNames {
 public:
  /// `wanted` if it can be had, and otherwise one made from `fallback`.
  [[nodiscard]] std::string claim(const std::string& wanted, const std::string& fallback);

 private:
  std::unordered_set<std::string> taken_{"_"};
};

}  // namespace isthmus::importer
