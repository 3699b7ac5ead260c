// `isthmus check`: every fault in every file.
#include <algorithm>
#include <set>

#include "cli/commands.hpp"
#include "link/linker.hpp"
#include "readers/read.hpp"

namespace isthmus::cli {
namespace {

std::set<std::string> symbols_of(const Manifest& manifest) {
  std::set<std::string> symbols;
  for (const Handle& handle : manifest.handles) symbols.insert(handle.release);
  for (const Method& method : manifest.methods) {
    symbols.insert(method.result.release);
    for (const Parameter& parameter : method.parameters) symbols.insert(parameter.release);
  }
  // A release function that is declared goes by its declaration's symbol.
  for (const Method& method : manifest.methods) symbols.erase(method.name);
  for (const Method& method : manifest.methods) {
    if (!method.is_export) symbols.insert(method.symbol);
  }
  for (const Variable& variable : manifest.variables) symbols.insert(variable.symbol);
  symbols.erase("");
  return symbols;
}

int check_symbols(const Manifest& manifest) {
  const auto report = [&](const Error& error) {
    return complain({error.kind, text("{}: error: {}", manifest.name, error.message)});
  };
  const auto linker = Linker::open(manifest.links);
  if (!linker) return report(linker.error());
  int status = exit_success;
  for (const std::string& symbol : symbols_of(manifest)) {
    if (const auto found = linker->find(symbol); !found) status = report(found.error());
  }
  return status;
}

}  // namespace

int check(const std::vector<std::string>& files, const Target& target, bool links) {
  if (links && target != Target::host()) {
    (void)complain(
        {ErrorKind::value, "--link opens this machine's libraries, so it takes no other --target"});
    return exit_wrong_usage;
  }
  int status = exit_success;
  for (const std::string& file : files) {
    const auto manifest = read_manifest(file, target);
    if (!manifest) status = complain(manifest.error());
    if (manifest && links) status = std::max(status, check_symbols(**manifest));
  }
  return status;
}

}  // namespace isthmus::cli
