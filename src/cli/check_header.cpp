#include "cli/check_header.hpp"

#include "cli/commands.hpp"
#include "diff/against_header.hpp"
#include "readers/header/component.hpp"
#include "readers/header/options.hpp"
#include "readers/read.hpp"
#include "readers/source.hpp"

namespace isthmus::cli {
namespace {

/// Gives the headers that the file names, and adds their flags.
Result<header::Words> read_directives(const Manifest& manifest, header::Flags& flags) {
  header::Words headers;
  for (const std::string& directive : manifest.headers) {
    auto named = header::read_directive(directive, manifest.links.base, flags);
    if (!named) return about(manifest.name + ": error", named.error());
    headers.push_back(std::move(*named));
  }
  return headers;
}

Result<header::Request> survey_request(const Manifest& manifest, const HeaderCheck& asked,
                                       const header::Words& headers, header::Options options) {
  const auto append = [](header::Words& list, const header::Words& more) {
    list.insert(list.end(), more.begin(), more.end());
  };
  append(options.flags.include_folders, asked.flags.include_folders);
  append(options.flags.definitions, asked.flags.definitions);
  append(options.flags.packages, asked.flags.packages);
  auto request = header::make_request(headers, asked.headers.empty() ? manifest.links.base : "",
                                      options, manifest.target);
  if (request) request->is_survey = true;
  return request;
}

/// A file serves where its header is not installed, so its own `@header` does not fail it there.
int report_unread(const Manifest& manifest, const HeaderCheck& asked, const Error& error) {
  if (!asked.headers.empty()) return complain(error);
  if (asked.is_required) {
    return complain({error.kind, text("{}: error: its `@header` cannot be read\n{}", manifest.name,
                                      error.message)});
  }
  warn(text("{}: warning: it is not compared with its header: {}", manifest.name, error.message));
  return exit_success;
}

}  // namespace

int check_against_header(const Manifest& manifest, const HeaderCheck& asked) {
  // A JSON manifest is made to travel without its sources.
  const bool has_own =
      asked.reads_directives && !manifest.headers.empty() && !is_json(manifest.name);
  if (asked.is_off) return exit_success;
  if (asked.headers.empty() && !has_own) {
    if (!asked.is_required) return exit_success;
    return complain(
        {ErrorKind::declaration,
         text("{}: error: it has no `@header` to be compared with\nhelp: name one with --header",
              manifest.name)});
  }
  header::Options options;
  const auto named =
      asked.reads_directives ? read_directives(manifest, options.flags) : header::Words();
  if (!named) return complain(named.error());
  const header::Words& headers = asked.headers.empty() ? *named : asked.headers;
  const auto survey =
      survey_request(manifest, asked, headers, options).and_then(header::run_importer);
  if (!survey) return report_unread(manifest, asked, survey.error());
  const auto declared = read_declarations(survey->declarations, manifest.target);
  if (!declared) return complain(declared.error());
  Header header{headers.size() == 1 ? headers.front() : "the headers", **declared};
  for (const auto& [name, reason] : survey->skipped) header.skipped.emplace(name, reason);

  const std::string source =
      manifest.source.empty() ? read_source_text(manifest.name).value_or("") : manifest.source;
  Diagnostics diagnostics(manifest.name, source);
  if (compare_with_header(manifest, header, diagnostics) == 0 && !manifest.methods.empty()) {
    diagnostics.error(manifest.methods.front().span,
                      text("nothing in this file is declared in {}", header.name),
                      "name the header that declares these functions");
  }
  for (const std::string& warning : diagnostics.warnings()) warn(warning);
  return diagnostics.count() == 0 ? exit_success : complain(diagnostics.failure().value());
}

}  // namespace isthmus::cli
