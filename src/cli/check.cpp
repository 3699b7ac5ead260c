// `isthmus check`: every fault in every file.
#include <algorithm>

#include "cli/check_header.hpp"
#include "cli/commands.hpp"
#include "link/archive_index.hpp"
#include "link/guest.hpp"
#include "link/linker.hpp"
#include "model/handle_methods.hpp"
#include "model/symbols.hpp"
#include "packs/declarations.hpp"
#include "readers/read.hpp"

namespace isthmus::cli {
namespace {

int report(const Manifest& manifest, const Error& error) {
  return complain({error.kind, text("{}: error: {}", manifest.name, error.message)});
}

/// Of a manifest that was written from a pack.
int check_bindings(const Manifest& manifest, const Linker& linker) {
  int status = exit_success;
  for (const Method& method : manifest.methods) {
    if (!method.is_executable()) continue;
    if (const auto found = packs::find_typed(linker, method); !found)
      status = report(manifest, about(method.name, found.error()).value());
  }
  return status;
}

int check_symbols(const Manifest& manifest) {
  const auto symbols = symbols_of(manifest, Functions::executable);
  const auto linker = Linker::open(manifest.links, symbols);
  if (!linker) return report(manifest, linker.error());
  if (manifest.links.pack) return check_bindings(manifest, *linker);
  if (const std::string_view missing = linker->imports().missing; !missing.empty()) {
    warn(
        text("{}: warning: its library imports {}; a call that reaches one raises UnsupportedError",
             manifest.name, missing));
  }
  int status = exit_success;
  for (const std::string& symbol : symbols) {
    if (const auto found = linker->find(symbol); !found) status = report(manifest, found.error());
  }
  return status;
}

/// From its index, so it needs no compiler and serves any target.
int check_guest(const Manifest& manifest, const GuestArchive& guest, bool must_be_built) {
  const auto archive = find_guest(guest);
  if (!archive && (must_be_built || guest.paths.empty())) return report(manifest, archive.error());
  if (!archive) {
    warn(text("{}: warning: {}", manifest.name, archive.error().message));
    return exit_success;
  }
  const auto defined = read_archive_index(*archive);
  if (!defined) {
    return report(manifest,
                  {ErrorKind::link, text("cannot read {}: {}", *archive, defined.error().message)});
  }
  int status = exit_success;
  for (const std::string& symbol : symbols_of(manifest, Functions::all)) {
    if (!choose_symbol(guest, symbol, *defined))
      status = report(manifest, lacks_symbol(guest, *archive, symbol).value());
  }
  return status;
}

/// Only its native module can tell whether its bindings resolve, so that is opened.
int check_pack(const Manifest& manifest, bool must_be_built) {
  const auto joined = packs::join(manifest);
  if (!joined) return complain(joined.error());
  if (const auto declared = packs::declare_bindings(manifest, *joined); !declared)
    return complain(declared.error());
  if (!joined->unbound.empty()) {
    warn(
        text("{}: warning: no name is bound to `{}`\nhelp: list each in `[bindings]`; or set "
             "`auto_bindings = true`, and start each with `{}.`",
             manifest.name, join(joined->unbound, "`, `"), manifest.pack->id));
  }
  if (!joined->absent_module.empty()) {
    const std::string cause = text("the native module {} does not exist", joined->absent_module);
    if (must_be_built) return report(manifest, {ErrorKind::link, cause});
    warn(text("{}: warning: {}, so the script's own bodies run", manifest.name, cause));
    return exit_success;
  }
  for (const packs::Entry& entry : joined->entries) {
    if (entry.native != nullptr) continue;
    warn(
        text("{}: warning: unresolved host symbol `{}`: the pack names no native module, so the "
             "script's own body runs",
             manifest.name, entry.host_symbol));
  }
  return exit_success;
}

int check_manifest(const Manifest& manifest, bool links) {
  std::ranges::for_each(manifest.warnings, warn);
  for (const std::string& line : describe_renamed_methods(manifest))
    warn(text("{}: warning: {}", manifest.name, line));
  if (manifest.pack) return check_pack(manifest, links);
  const auto& guest = manifest.links.guest;
  const int status = guest ? check_guest(manifest, *guest, links) : exit_success;
  return links && status == exit_success ? check_symbols(manifest) : status;
}

}  // namespace

int check(const std::vector<std::string>& files, const Target& target, bool links,
          const SharedPolicy& policy, HeaderCheck headers) {
  headers.reads_directives = policy == nullptr;
  if (links && target != Target::host()) {
    (void)complain(
        {ErrorKind::value, "--link opens this machine's libraries, so it takes no other --target"});
    return exit_wrong_usage;
  }
  int status = exit_success;
  for (const std::string& file : files) {
    const auto manifest = admitted_by(policy, read_manifest(file, target));
    status =
        std::max(status, manifest ? check_manifest(**manifest, links) : complain(manifest.error()));
    if (manifest) status = std::max(status, check_against_header(**manifest, headers));
  }
  return status;
}

}  // namespace isthmus::cli
