#include "readers/perry/package.hpp"

#include <cstdlib>
#include <filesystem>
#include <sstream>

#include "model/limits.hpp"
#include "readers/perry/entry_points.hpp"
#include "readers/perry/methods.hpp"
#include "readers/perry/platform.hpp"

namespace isthmus::perry {
namespace {

constexpr std::uint8_t todays_header = 20;
constexpr std::string_view header_choices = "a string's header has 8, 12, 16 or 20 bytes";

std::optional<std::uint8_t> parse_header_size(std::string_view word) {
  for (const std::uint8_t size : {8, 12, 16, 20}) {
    if (word == std::to_string(size)) return size;
  }
  return std::nullopt;
}

/// The environment's word on this package, then the package's own, then the environment's on all.
Result<std::uint8_t> choose_header_size(const JsonNode& package, const JsonNode& library,
                                        Fields& fields) {
  std::optional<std::uint8_t> own;
  if (const JsonNode* stated = fields.optional(library, "stringHeader", JsonNode::Kind::number)) {
    own = parse_header_size(stated->text());
    if (!own) fields.diagnostics.error(stated->span(), std::string(header_choices));
  }
  const JsonNode* name = package.member("name");
  const char* setting = std::getenv("ISTHMUS_PERRY_HEADER");
  std::istringstream entries(setting != nullptr ? setting : "");
  std::uint8_t general = todays_header;
  for (std::string entry; std::getline(entries, entry, ',');) {
    const std::size_t sign = entry.rfind('=');
    const auto size = parse_header_size(entry.substr(sign + 1));
    if (!size)
      return fail(ErrorKind::value, "ISTHMUS_PERRY_HEADER has `{}`; {}", entry, header_choices);
    if (sign == std::string::npos) {
      general = *size;
    } else if (name != nullptr && name->text() == entry.substr(0, sign)) {
      own = size;
    }
  }
  return own.value_or(general);
}

Result<const JsonNode*> find_native_library(const JsonNode& package, Fields& fields) {
  const JsonNode* perry = package.member("perry");
  if (perry == nullptr) {
    fields.diagnostics.error(package.span(),
                             "this is not a Perry package: it has no `perry.nativeLibrary`");
  } else if (fields.has_kind(*perry, JsonNode::Kind::object, "`perry`")) {
    if (const JsonNode* library = fields.required(*perry, "nativeLibrary", JsonNode::Kind::object))
      return library;
  }
  return fields.diagnostics.failure();
}

bool has_abi_version(const JsonNode& library, Fields& fields) {
  const JsonNode* version = library.member("abiVersion");
  if (version != nullptr && version->text().find("0.5") == std::string::npos) {
    fields.diagnostics.warn(version->span(), "this `abiVersion` is unknown, and is taken for 0.5");
  }
  return version != nullptr;
}

/// Those of package.json, and then each script's.
Result<> gather_faults(Diagnostics& diagnostics, std::deque<Script>& scripts) {
  std::vector<std::string> shown;
  if (diagnostics.count() > 0) shown.push_back(diagnostics.failure().value().message);
  for (Script& script : scripts) {
    if (script.diagnostics.count() > 0)
      shown.push_back(script.diagnostics.failure().value().message);
  }
  if (shown.empty()) return {};
  return Failure(Error{ErrorKind::declaration, join(shown, "\n")});
}

}  // namespace

Result<std::string> parse(std::string_view source, Manifest& draft, Diagnostics& diagnostics) {
  const auto tape = JsonTape::parse(source, limits::nesting, diagnostics);
  if (!tape) return diagnostics.failure();
  const JsonNode& package = tape->root();
  Fields fields(diagnostics);
  auto found = find_native_library(package, fields);
  if (!found) return failure_of(found);
  const JsonNode& library = **found;
  auto header_size = choose_header_size(package, library, fields);
  if (!header_size) return failure_of(header_size);
  read_platform(library, draft.target, fields, draft.links);
  draft.links.guest->header_size = *header_size;

  const std::vector<ListedFunction> listing = read_listing(library, fields);
  std::deque<Script> scripts;
  if (auto read = read_scripts(package, draft.links.base, diagnostics, scripts); !read)
    return failure_of(read);
  const std::vector<ScriptView> views =
      match_declarations(listing, scripts, std::filesystem::path(draft.name).filename());
  if (auto sound = gather_faults(diagnostics, scripts); !sound) return failure_of(sound);

  MethodBuilder methods(draft, diagnostics, has_abi_version(library, fields), *header_size);
  for (std::size_t index = 0; index < listing.size(); ++index)
    methods.add(listing[index], views[index]);
  draft.warnings = diagnostics.warnings();
  std::string inputs = text("{} {}", *header_size, join(draft.links.guest->paths, "\n"));
  for (const Script& script : scripts) inputs += script.source;
  return inputs;
}

}  // namespace isthmus::perry
