#include "importer/names.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <array>

#include "model/validation/names.hpp"

namespace isthmus::importer {

bool is_usable_name(std::string_view name) {
  return is_c_name(name) && !validation::is_hosts_own(name);
}

bool is_language_word(std::string_view name) {
  static constexpr auto words =
      std::to_array<std::string_view>({"_", "borrowed", "consumed", "inout", "kept", "mut", "out",
                                       "owned", "ref", "same_thread", "scoped"});
  const auto is_in = [&](const auto& list) { return std::ranges::find(list, name) != list.end(); };
  return is_in(words) || is_in(Target::scalar_names()) || is_in(validation::built_in_type_names());
}

bool matches_any(const Words& patterns, const std::string& name) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    return fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
  });
}

const std::string& Names::ordinary(const std::string& c_name, Use use) {
  const auto [entry, is_new] = ordinary_.try_emplace(c_name);
  if (is_new) entry->second = claim(c_name, use);
  return entry->second;
}

std::string Names::claim(const std::string& wanted, Use use) {
  // Every unnamed struct may want one name, so the search goes on from where the last one ended.
  unsigned first = 0;
  for (unsigned& attempt = use == for_type ? type_attempts_[wanted] : first;; ++attempt) {
    std::string name = attempt == 0   ? wanted
                       : attempt == 1 ? wanted + '_'
                                      : text("{}_{}", wanted, attempt);
    const std::string public_name = validation::public_name_of(name, prefixes_);
    unsigned& uses = public_[public_name];
    if ((uses & use) == 0 && !validation::is_hosts_own(public_name) &&
        (use != for_type || !is_language_word(name))) {
      uses |= use;
      return name;
    }
  }
}

std::string LocalNames::claim(const std::string& wanted, const std::string& fallback) {
  if (is_usable_name(wanted) && taken_.insert(wanted).second) return wanted;
  std::string name = fallback;
  while (!taken_.insert(name).second) name += '_';
  return name;
}

}  // namespace isthmus::importer
