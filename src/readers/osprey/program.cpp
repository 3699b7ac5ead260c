#include "readers/osprey/program.hpp"

#include <algorithm>
#include <optional>

#include "readers/ffi/lexer.hpp"
#include "readers/osprey/externs.hpp"

namespace isthmus::osprey {
namespace {

using ffi::trimmed;

/// `part` is a view into `source`.
Span span_in(std::string_view source, std::string_view part) {
  const auto begin = static_cast<std::uint32_t>(part.data() - source.data());
  return {begin, begin + static_cast<std::uint32_t>(part.size())};
}

bool drop_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::optional<Flavor> flavor_by_extension(std::string_view name) {
  if (name.ends_with(".osp") || name.ends_with(".OSP")) return Flavor::standard;
  if (name.ends_with(".ospml") || name.ends_with(".OSPML")) return Flavor::ml;
  return std::nullopt;
}

/// What follows `// osprey: flavor=`, among the comments that come before any code.
std::optional<std::string_view> find_marker(std::string_view source) {
  Diagnostics unshown("", source);
  // As ML, which has both flavors' comments; no statement of the other starts with `(*`.
  Scanner scanner(source, Flavor::ml, unshown);
  (void)scanner.next();
  for (const std::string_view comment : scanner.directives()) {
    std::string_view rest = trimmed(comment.substr(2));
    if (!drop_prefix(rest, "osprey:")) continue;
    rest = trimmed(rest);
    if (drop_prefix(rest, "flavor=")) return trimmed(rest);
  }
  return std::nullopt;
}

/// Nothing after a fault: read in the wrong flavor, every extern would be one more.
std::optional<Flavor> choose_flavor(std::string_view name, std::string_view source,
                                    Diagnostics& diagnostics) {
  const auto by_extension = flavor_by_extension(name);
  const auto marker = find_marker(source);
  if (!marker) return by_extension.value_or(Flavor::standard);
  const Flavor marked = *marker == "ml" ? Flavor::ml : Flavor::standard;
  if (*marker != "ml" && *marker != "default") {
    diagnostics.error(span_in(source, *marker), text("unknown flavor `{}`", marker->substr(0, 80)),
                      "the choices are `default` and `ml`");
  } else if (by_extension.value_or(marked) != marked) {
    diagnostics.error(span_in(source, *marker),
                      text("the flavor `{}` contradicts the extension `{}`", *marker,
                           name.substr(name.rfind('.'))),
                      text("name the file `{}`, or change the marker",
                           marked == Flavor::ml ? "*.ospml" : "*.osp"));
  } else {
    return marked;
  }
  return std::nullopt;
}

/// What Osprey would take for a comment is one here too, with a warning if it comes close.
void apply_directive(std::string_view source, std::string_view comment, Links& links,
                     Diagnostics& diagnostics) {
  std::string_view rest = trimmed(comment.substr(2));
  if (!drop_prefix(rest, "@link")) return;
  const bool is_directory = drop_prefix(rest, "dir");
  if (!rest.empty() && is_name_character(rest.front())) return;

  std::optional<System> system;
  if (const std::size_t close = rest.find(')'); rest.starts_with('(') && close != rest.npos) {
    system = system_named(rest.substr(1, close - 1));
    if (system) rest.remove_prefix(close + 1);
  }
  const bool is_exact = comment.starts_with("// @") || comment.starts_with("//@");
  if (!is_exact || !drop_prefix(rest, ":")) {
    diagnostics.warn(span_in(source, comment),
                     "this is no directive in Osprey, so it links nothing",
                     "write `// @link: NAME`, or `// @link(linux): NAME` with `linux`, `macos` or "
                     "`windows`; likewise `@linkdir`");
  } else if (trimmed(rest).empty()) {
    diagnostics.error(span_in(source, comment), "this directive needs a value",
                      "write it after the colon, on the same line");
  } else {
    (is_directory ? links.directories : links.libraries)
        .push_back({std::string(trimmed(rest)), system});
  }
}

}  // namespace

bool is_program(std::string_view name, std::string_view source) {
  return flavor_by_extension(name) || (!name.ends_with(".ffi") && find_marker(source));
}

void parse(std::string_view source, Manifest& draft, Diagnostics& diagnostics) {
  const auto flavor = choose_flavor(draft.name, source, diagnostics);
  if (!flavor) return;
  Scanner scanner(source, *flavor, diagnostics);
  parse_externs(scanner, *flavor, draft, diagnostics);
  for (const std::string_view comment : scanner.directives())
    apply_directive(source, comment, draft.links, diagnostics);
  draft.warnings = diagnostics.warnings();
}

}  // namespace isthmus::osprey
