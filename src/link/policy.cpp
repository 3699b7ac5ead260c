#include "link/policy.hpp"

#include <algorithm>
#include <filesystem>
#include <ranges>

#include "model/symbols.hpp"
#include "model/used.hpp"
#include "readers/locate.hpp"
#include "readers/source.hpp"

namespace isthmus {
namespace {

/// The same for every way to write one file's path.
std::string key_of(const std::string& path_or_name) {
  if (is_installed_name(path_or_name)) return path_or_name;
  std::error_code ignored;
  return std::filesystem::weakly_canonical(std::filesystem::absolute(path_or_name, ignored),
                                           ignored);
}

/// A JSON manifest has what it uses inside it, as parts that no other name reaches.
bool holds_its_uses(const Manifest& manifest) {
  return is_json(manifest.name) || manifest.name.find("#/dependencies/") != std::string::npos;
}

/// A manifest's faults, shown in its text where that has been kept.
class Refusals {
 public:
  explicit Refusals(const Manifest& manifest)
      : manifest_(manifest), placed_(manifest.name, manifest.source) {}

  void add(const Declaration& declaration, const std::string& message) {
    manifest_.source.empty() ? add(message) : placed_.error(declaration.span, message);
  }
  void add(const std::string& message) {
    if (lines_.size() < Diagnostics::most_shown)
      lines_.push_back(text("{}: error: {}", manifest_.name, message));
  }

  [[nodiscard]] bool empty() const { return lines_.empty() && placed_.count() == 0; }
  [[nodiscard]] std::string show() {
    if (placed_.count() > 0) lines_.insert(lines_.begin(), placed_.failure().value().message);
    return join(lines_, "\n");
  }

 private:
  const Manifest& manifest_;
  Diagnostics placed_;
  std::vector<std::string> lines_;
};

void refuse_externs(const Manifest& manifest, std::string_view rule, Refusals& refusals) {
  const auto refuse = [&](const Declaration& declared) {
    refusals.add(declared, text("the extern `{}` is refused by {}", declared.name, rule));
  };
  for (const Method& method : manifest.methods) {
    if (!method.is_export) refuse(method);
  }
  std::ranges::for_each(manifest.variables, refuse);
  if (!refusals.empty()) return;
  for (const std::string& symbol : symbols_of(manifest, Functions::all))
    refusals.add(text("the release function `{}` is refused by {}", symbol, rule));
}

/// Opening one runs its constructors, whether or not anything of it is declared.
void refuse_libraries(const Links& links, std::string_view rule, Refusals& refusals) {
  std::vector<std::string> names = links.packages;
  for (const LinkDirective& library : links.libraries) names.push_back(library.value);
  for (const std::string& name : names)
    refusals.add(text("the library `{}` is refused by {}", name, rule));
  if (links.guest) refusals.add(text("its static library is refused by {}", rule));
}

/// A script that lays out its own unions and counts could forge an address, and then follow it.
void refuse_pointer_fields(const Manifest& manifest, Refusals& refusals) {
  for (const Struct& structure : manifest.structs) {
    if (structure.plain) continue;
    refusals.add(structure,
                 text("`{}` holds a pointer, so it is refused by `--sandbox`", structure.name));
  }
}

}  // namespace

Result<SharedPolicy> Policy::make(const PolicyOptions& options, Read read) {
  if (!options.no_ffi && !options.sandbox && !options.allowed) return nullptr;
  auto policy = std::make_shared<Policy>();
  policy->options_ = options;
  for (const std::string& name : options.allowed.value_or(std::vector<std::string>())) {
    auto manifest = read(name);
    if (!manifest) return failure_of(manifest);
    // A bare name or a package's folder stands for a file, which either may name.
    const SharedManifest& kept = policy->files_.emplace(key_of(name), *manifest).first->second;
    policy->files_.emplace(key_of(kept->name), kept);
    policy->allow(*kept);
  }
  return policy;
}

void Policy::allow(const Manifest& manifest) {
  allowed_.insert(&manifest);
  if (manifest.pack) allowed_packs_.emplace(manifest.links.base, manifest.pack->id);
  const auto reached = with_used(manifest);
  (holds_its_uses(manifest) ? allowed_ : used_).insert(reached.begin(), reached.end());
}

std::string_view Policy::rule() const {
  if (options_.allowed) return "`--allow`";
  return options_.sandbox ? "`--sandbox`" : "`--no-ffi`";
}

/// Its bindings are no externs: they are code that was written to be called from a script.
std::string Policy::judge_pack(const Manifest& manifest, const Pack& pack) const {
  // The manifest of a pack's bindings is made afresh from the pack's own.
  if (manifest.links.pack && allowed_packs_.contains({manifest.links.base, pack.id})) return {};
  const std::string subject = text("{}: error: the pack `{}`", manifest.name, pack.id);
  if (options_.sandbox && !pack.reaches.empty()) {
    std::vector<std::string> reached;
    reached.reserve(pack.reaches.size());
    for (const Resource each : pack.reaches)
      reached.emplace_back(resource_names.at(static_cast<std::size_t>(each)));
    return refuse_reach(subject, join(reached, " and ")).value().message;
  }
  return options_.allowed ? subject + " is refused by `--allow`" : "";
}

std::string Policy::judge(const Manifest& manifest) const {
  if (allowed_.contains(&manifest)) return {};
  if (manifest.pack) return judge_pack(manifest, *manifest.pack);
  Refusals refusals(manifest);
  refuse_externs(manifest, rule(), refusals);
  if (refusals.empty()) refuse_libraries(manifest.links, rule(), refusals);
  // What is left has only types and constants, which an allowed file may use.
  if (!refusals.empty() || used_.contains(&manifest)) return refusals.show();
  if (options_.allowed) {
    refusals.add("these declarations are refused by `--allow`");
  } else if (options_.sandbox) {
    refuse_pointer_fields(manifest, refusals);
  }
  return refusals.show();
}

Result<> Policy::admit(const Manifest& manifest) const {
  std::vector<std::string> faults;
  for (const Manifest* each : with_used(manifest) | std::views::reverse) {
    if (std::string own = judge(*each); !own.empty()) faults.push_back(std::move(own));
  }
  if (faults.empty()) return {};
  if (options_.allowed)
    faults.emplace_back(
        "help: each file needs an `--allow` of its own, also one that another uses");
  return fail(ErrorKind::policy, "{}", join(faults, "\n"));
}

Result<SharedManifest> Policy::fetch(const std::string& path_or_name, Read read) const {
  if (const auto found = files_.find(key_of(path_or_name)); found != files_.end())
    return found->second;
  if (!options_.sandbox) return read(path_or_name);
  if (!is_installed_name(path_or_name)) {
    return fail(ErrorKind::policy,
                "{} is refused by `--sandbox`, where only the files that `--allow` names are read",
                string_literal(path_or_name));
  }
  auto installed = read(path_or_name);
  if (installed) return installed;
  // Its help would tell which files lie in the current directory.
  std::string& message = installed.error().message;
  message.resize(std::min(message.size(), message.find("\nhelp:")));
  return installed;
}

Failure Policy::refuse_unsafe(std::string_view name) const {
  return fail(ErrorKind::policy, "`{}` is unsafe, so it is refused by {}", name, rule());
}

Failure Policy::refuse_import_options(std::string_view header) const {
  return fail(
      ErrorKind::policy,
      "the options for {} are refused by {}\nhelp: run `isthmus import` first, and allow its file",
      string_literal(header), rule());
}

Failure Policy::refuse_reach(std::string_view name, std::string_view reached) {
  return fail(ErrorKind::policy, "{} is refused by `--sandbox`, since it reaches {}", name,
              reached);
}

Result<SharedManifest> admitted_by(const SharedPolicy& policy, Result<SharedManifest> manifest) {
  if (!policy || !manifest) return manifest;
  return policy->admit(**manifest).map([&] { return *manifest; });
}

}  // namespace isthmus
