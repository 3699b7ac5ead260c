// `isthmus gen`: a package for one language, from any source.
#include <algorithm>
#include <filesystem>

#include "cli/commands.hpp"
#include "model/used.hpp"
#include "packs/declarations.hpp"
#include "readers/read.hpp"
#include "writers/sdk/bundle.hpp"
#include "writers/sdk/output.hpp"
#include "writers/sdk/source_text.hpp"
#include "writers/sdk/unsupported.hpp"

namespace isthmus::cli {
namespace {

/// Each target's libraries, by its triple, so that the order of the options changes nothing.
using Bundles = std::map<std::string, std::vector<std::string>>;

const std::array sdk_languages{&sdk::python_language, &sdk::typescript_language, &sdk::lua_language,
                               &sdk::c_language};

void remark(const std::string& file, std::string_view severity, const std::string& message) {
  warn(text("{}: {}: {}", file, severity, message));
}

Bundles bundles_of(const GenOptions& options) {
  Bundles bundles;
  for (const std::string& target : options.targets) bundles[Target::parse(target)->triple()];
  const std::string usual =
      (bundles.size() == 1 ? bundles.begin()->first : Target::host().triple());
  for (const std::string& bundle : options.bundles) {
    const std::size_t sign = bundle.find('=');
    const auto target = Target::parse(bundle.substr(0, sign));
    const bool has_target = sign != std::string::npos && target;
    bundles[has_target ? target->triple() : usual].push_back(
        bundle.substr(has_target ? sign + 1 : 0));
  }
  if (bundles.empty()) bundles[usual];
  return bundles;
}

/// What pip, npm, Python, Lua and C all take.
bool is_module_name(const std::string& name) {
  return sdk::is_plain_name(name) && !name.starts_with('_') && !name.ends_with('_');
}

bool is_taken(const std::string& name, const sdk::Language& language) {
  return name == "isthmus" || language.is_reserved(name);
}

std::string default_name(const Manifest& manifest, const sdk::Language& language) {
  const std::filesystem::path file(manifest.name);
  const std::filesystem::path source = file.filename() == "package.json"
                                           ? std::filesystem::path(manifest.links.base).filename()
                                           : file.stem();
  std::string name =
      sdk::plain_name(manifest.links.pack ? manifest.links.pack->id : source.string());
  if (name.starts_with('_')) name.insert(0, "lib");
  if (name.ends_with('_')) return name + "sdk";
  return is_taken(name, language) ? name + "_sdk" : name;
}

Result<> check_usage(const GenOptions& options, const sdk::Language& language) {
  const std::string& name = options.name;
  if (!name.empty() && !is_module_name(name)) {
    return fail(ErrorKind::value,
                "--name {} needs a letter first, then letters, digits and inner underscores",
                string_literal(name));
  }
  if (!name.empty() && is_taken(name, language))
    return fail(ErrorKind::value, "--name {}: importing that name gives another module", name);
  if (options.output.empty()) return fail(ErrorKind::value, "--output names no folder");
  const std::string version = "." + options.version + ".";
  const bool has_leading_zero = std::ranges::any_of(
      std::string_view("0123456789"),
      [&](char digit) { return version.find(text(".0{}", digit)) != std::string::npos; });
  if (version.find_first_not_of("0123456789.") != std::string::npos || has_leading_zero ||
      std::ranges::count(version, '.') != 4 || version.find("..") != std::string::npos) {
    return fail(ErrorKind::value, "--package-version {} is not three numbers, such as 1.2.0",
                string_literal(options.version));
  }
  return {};
}

/// One that any target refuses is left out of all, so that the types hold on each. Gives the number
/// of the file's own; those of a file that it uses are not this package's to offer.
std::size_t omit_unsupported(sdk::Sdk& package, bool is_allowed) {
  std::set<std::pair<std::string, std::string>> refused;  // Files and functions.
  std::size_t own = 0;
  for (const SharedManifest& manifest : package.manifests) {
    for (const auto& [method, cause] : sdk::find_unsupported(*manifest)) {
      const bool is_new = refused.emplace(method->manifest->name, method->name).second;
      if (!is_new || method->manifest != manifest.get()) continue;
      remark(manifest->name, is_allowed ? "warning" : "error",
             (is_allowed ? "left out " : "") + cause);
      ++own;
    }
  }
  for (const SharedManifest& manifest : package.manifests) {
    for (const Manifest* each : with_used(*manifest)) {
      for (const Method& method : each->methods) {
        if (refused.contains({each->name, method.name})) package.omitted.insert(&method);
      }
    }
  }
  return own;
}

Result<> write_sdk(const sdk::Sdk& package, const sdk::Language& language, const Bundles& bundles,
                   const std::string& output) {
  sdk::Files files = language.write(package);
  const std::string native = sdk::fill(language.native_folder, package);
  for (const SharedManifest& manifest : package.manifests) {
    const std::string triple = manifest->target.triple();
    auto bundle = sdk::bundle(package, *manifest, bundles.at(triple));
    if (!bundle) return failure_of(bundle);
    for (const std::string& warning : bundle->warnings) remark(manifest->name, "warning", warning);
    for (auto& [name, bytes] : bundle->files)
      files[text("{}/{}/{}", native, triple, name)] = std::move(bytes);
  }
  return sdk::write_package(output, std::move(files),
                            text(".isthmus-{}-{}", language.name, package.name));
}

}  // namespace

std::vector<std::string> gen_languages() {
  std::vector<std::string> names;
  names.reserve(sdk_languages.size());
  for (const sdk::Language* language : sdk_languages) names.emplace_back(language->name);
  return names;
}

int gen(const std::string& file, const GenOptions& options) {
  const sdk::Language& language =
      **std::ranges::find(sdk_languages, options.language, &sdk::Language::name);
  if (const Result<> usage = check_usage(options, language); !usage) {
    (void)complain(usage.error());
    return exit_wrong_usage;
  }
  const Bundles bundles = bundles_of(options);
  sdk::Sdk package{.name = options.name, .version = options.version};
  for (const auto& [triple, libraries] : bundles) {
    auto manifest = read_manifest(file, *Target::parse(triple)).and_then(packs::with_bindings);
    if (!manifest) return complain(manifest.error());
    package.manifests.push_back(std::move(*manifest));
  }
  if (package.name.empty()) package.name = default_name(*package.manifests.front(), language);
  // A pack's dynamic bindings have no types to write, and that is no fault.
  const bool may_omit = options.omits_unsupported || package.manifests.front()->links.pack;
  if (omit_unsupported(package, may_omit) > 0 && !may_omit) {
    warn("help: --omit-unsupported writes the package without them");
    return exit_bad_input;
  }
  if (const Result<> written = write_sdk(package, language, bundles, options.output); !written)
    return complain(written.error());
  print(text("wrote `{}` to {}", package.name, options.output));
  return exit_success;
}

}  // namespace isthmus::cli
