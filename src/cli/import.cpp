#include "cli/import.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <array>

#include "cli/commands.hpp"
#include "model/limits.hpp"
#include "readers/read.hpp"
#include "support/file.hpp"
#include "support/file_set.hpp"

namespace isthmus::cli {
namespace {

/// The first line, by which a later import knows that nobody has edited the rest.
std::string stamp_for(std::string_view rest) {
  return text("// Written by `isthmus import`, which will not replace it once edited: {:016x}\n",
              XXH3_64bits(rest.data(), rest.size()));
}

Result<> check_unedited(const std::string& output) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(output, ignored)) return {};
  auto contents = read_file(output, limits::file_size, ErrorKind::value);
  if (!contents) return failure_of(contents);
  const std::string_view rest = std::string_view(*contents).substr(contents->find('\n') + 1);
  if (contents->empty() || contents->starts_with(stamp_for(rest))) return {};
  return fail(ErrorKind::value,
              "{}: error: it has been edited, or no import wrote it\n"
              "help: name another file, or pass --force to replace it",
              output);
}

Result<> write_import(const header::Job& job, const header::File& file, const std::string& output) {
  const std::string whole = stamp_for(file.text) + file.text;
  if (output.empty()) {
    print(std::string_view(whole).substr(0, whole.size() - 1));
    return {};
  }
  std::error_code ignored;
  const auto is_output = [&](const std::string& header) {
    return std::filesystem::equivalent(header, output, ignored);
  };
  if (std::ranges::any_of(file.imported.files, is_output))
    return fail(ErrorKind::value, "{} is one of the headers; name another file", output);
  if (file.shims.empty()) return replace_file(output, whole, ErrorKind::value);
  auto library = read_file(file.shims, limits::json_size, ErrorKind::value);
  if (!library) return failure_of(library);
  const std::array<FileContents, 2> files{
      {{job.folder / job.shim_name, *library}, {output, whole}}};
  return replace_files(files, ErrorKind::value);
}

}  // namespace

int import_headers(const ImportOptions& asked, const std::string& output, const Target& target) {
  header::Job job{asked.headers, asked.options, target};
  std::error_code ignored;
  if (!output.empty() && !std::filesystem::is_other(output, ignored)) {
    const auto file =
        std::filesystem::weakly_canonical("." / std::filesystem::path(output), ignored);
    job.folder = file.parent_path();
    job.shim_name = text("lib{}_shims.so", file.stem().native());
  } else if (asked.options.shims || !asked.options.macros.empty()) {
    (void)complain({ErrorKind::value, "shims lie beside the output file, so they need -o"});
    return exit_wrong_usage;
  }
  if (const auto free = asked.force ? Result<>() : check_unedited(output); !free)
    return complain(free.error());
  const auto file = header::import_file(job);
  if (!file) return complain(file.error());
  if (const auto read = read_declarations(file->text, target); !read) {
    return complain(
        {ErrorKind::declaration,
         text("{}: error: the language cannot hold all of it; leave this out with --exclude:\n{}",
              job.headers.front(), read.error().message)});
  }
  if (const auto written = write_import(job, *file, output); !written)
    return complain(written.error());
  const bool has_skipped = !file->imported.skipped.empty();
  warn(text("{}{}.", header::summary_of(file->imported),
            has_skipped ? ", each with its reason on a `// skipped` line" : ""));
  return exit_success;
}

}  // namespace isthmus::cli
