#include "builder/job.hpp"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "model/used.hpp"
#include "writers/sdk/c_text.hpp"

namespace isthmus::builder {

std::vector<const Manifest*> Job::manifests() const {
  std::vector<const Manifest*> all;
  std::set<const Manifest*> seen;
  for (const GivenFile& file : files) {
    for (const Manifest* each : with_used(*file.manifest)) {
      if (seen.insert(each).second) all.push_back(each);
    }
  }
  return all;
}

std::vector<NamedManifest> Job::names() const {
  std::map<std::string, const Manifest*> named;
  for (const auto& [name, manifest] : files) {
    named.emplace(name, manifest.get());
    named.emplace(std::filesystem::path(name).lexically_normal(), manifest.get());
  }
  std::map<std::string, std::vector<const Manifest*>> by_file_name;
  for (const Manifest* each : manifests()) {
    // A JSON manifest's dependencies are no files.
    if (each->name.find("#/") == std::string::npos)
      by_file_name[std::filesystem::path(each->name).filename()].push_back(each);
  }
  for (const auto& [name, sharers] : by_file_name) {
    if (sharers.size() == 1) named.emplace(name, sharers.front());
  }
  std::vector<NamedManifest> names;
  names.reserve(named.size());
  for (const auto& [name, manifest] : named) names.push_back({name, manifest});
  std::ranges::stable_sort(names, std::greater(),
                           [](const NamedManifest& each) { return each.name.size(); });
  return names;
}

Result<> Job::check_output() const {
  std::vector<std::string> inputs{script_path};
  for (const Manifest* each : manifests()) {
    inputs.push_back(each->name);
    for (const LinkDirective& library : each->links.libraries) {
      if (library.value.find('/') != std::string::npos)
        inputs.push_back(std::filesystem::path(each->links.base) / library.value);
    }
  }
  for (const std::string& input : inputs) {
    if (std::error_code ignored; std::filesystem::equivalent(input, output, ignored))
      return fail(ErrorKind::value, "{} is an input, so it cannot be the output", output);
  }
  return {};
}

bool is_runtime_symbol(std::string_view symbol) {
  const auto starts = [&](std::string_view prefix) { return symbol.starts_with(prefix); };
  return symbol == "main" ||
         std::ranges::any_of(std::array{"lua_", "luaL_", "luaopen_", "isthmus_image"}, starts);
}

std::string c_bytes(std::string_view bytes) {
  return text("{{{}, {}}}", sdk::c_string(bytes), bytes.size());
}

std::string c_modules(const Job& job) {
  std::string rows;
  for (const auto& [name, chunk] : job.modules)
    rows += text("  {{{}, {}}},\n", sdk::c_string(name), c_bytes(chunk));
  return text("static const struct IsthmusModule isthmus_image_modules[] = {{\n{}  {{0}}}};", rows);
}

}  // namespace isthmus::builder
