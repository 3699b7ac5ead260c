#include "readers/ffi/directives.hpp"

#include <algorithm>
#include <array>

#include "readers/ffi/lexer.hpp"

namespace isthmus::ffi {
namespace {

constexpr std::array<std::string_view, 5> directive_names{"link", "linkdir", "prefix", "header",
                                                          "target"};

/// The parts of `name(system): value`, as views into the source.
struct Directive {
  std::string_view name;
  std::optional<std::string_view> system;
  std::optional<std::string_view> value;
};

Directive split_directive(std::string_view line) {
  Directive directive;
  directive.name = {line.begin(), std::ranges::find_if_not(line, is_name_character)};
  std::string_view rest = trimmed(line.substr(directive.name.size()));
  if (const std::size_t close = rest.find(')'); rest.starts_with('(') && close != rest.npos) {
    directive.system = trimmed(rest.substr(1, close - 1));
    rest = trimmed(rest.substr(close + 1));
  }
  if (rest.starts_with(':'))
    directive.value =
        trimmed(rest.substr(0, std::min(rest.find(" //"), rest.find("\t//"))).substr(1));
  return directive;
}

class DirectiveReader {
 public:
  DirectiveReader(std::string_view source, Manifest& draft, Diagnostics& diagnostics)
      : source_(source), draft_(draft), diagnostics_(diagnostics) {}

  void apply(const Directive& directive) {
    const std::string_view name = directive.name;
    if (std::ranges::find(directive_names, name) == directive_names.end()) {
      // Without a colon it is an ordinary comment, such as `// @see zlib.h`.
      if (directive.value) report_unknown(name, "directive", directive_names);
    } else if (!directive.value || directive.value->empty()) {
      error(name, text("`@{}` needs a value", name), text("write `// @{}: VALUE`", name));
    } else if (const std::string_view value = *directive.value;
               value.starts_with('"') ||
               (name == "link" && (value.starts_with("-l") || value.find(", ") != value.npos))) {
      error(value, text("`@{}` takes one bare value", name),
            "write one `// @link: m` line for each, with no quotes and no `-l`");
    } else if (name == "link" || name == "linkdir") {
      add_link(directive, name == "link" ? draft_.links.libraries : draft_.links.directories);
    } else if (directive.system) {
      error(*directive.system, text("`@{}` holds on every system", name),
            "only `@link` and `@linkdir` take one");
    } else if (name == "target") {
      check_target(*directive.value);
    } else {
      (name == "prefix" ? draft_.prefixes : draft_.headers).emplace_back(*directive.value);
    }
  }

 private:
  void add_link(const Directive& directive, std::vector<LinkDirective>& list) {
    static constexpr std::array<std::string_view, 3> systems{"linux", "macos", "windows"};
    const auto system = system_named(directive.system.value_or(""));
    if (directive.system && !system) return report_unknown(*directive.system, "system", systems);
    list.push_back({std::string(directive.value.value_or("")), system});
  }

  void check_target(std::string_view triple) {
    const auto target = Target::parse(triple);
    if (!target) {
      error(triple, target.error().message, "");
    } else if (*target != draft_.target) {
      error(triple,
            text("this file is for {}, not for {}", target->triple(), draft_.target.triple()),
            "its layouts and constants would be wrong here: use a file made for this target");
    }
  }

  void report_unknown(std::string_view word, std::string_view what,
                      std::span<const std::string_view> choices) {
    NearestMatch nearest(word);
    for (const std::string_view choice : choices) nearest.consider(choice);
    const std::vector<std::string> listed(choices.begin(), choices.end());
    error(word, text("unknown {} `{}`", what, word),
          nearest.suggestion("the choices are " + join(listed, ", ")));
  }

  void error(std::string_view part, std::string message, std::string help) {
    const auto begin = static_cast<std::uint32_t>(part.data() - source_.data());
    diagnostics_.error({begin, begin + static_cast<std::uint32_t>(part.size())}, std::move(message),
                       std::move(help));
  }

  std::string_view source_;
  Manifest& draft_;
  Diagnostics& diagnostics_;
};

}  // namespace

void apply_directive(std::string_view source, Span directive, Manifest& draft,
                     Diagnostics& diagnostics) {
  DirectiveReader(source, draft, diagnostics)
      .apply(split_directive(source.substr(directive.begin, directive.end - directive.begin)));
}

}  // namespace isthmus::ffi
