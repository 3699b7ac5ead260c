#include "readers/header/component.hpp"

#include <algorithm>
#include <limits>

#include "link/pkg_config.hpp"
#include "readers/header/exchange.hpp"
#include "readers/locate.hpp"
#include "support/process.hpp"

namespace isthmus::header {
namespace {

Failure lacking(std::string_view cause, std::string_view help) {
  return fail(ErrorKind::unsupported,
              "reading a C header needs {}\nhelp: {}; `.ffi` files work without it", cause, help);
}

Result<std::string> find_importer() {
  const std::filesystem::path program = installed_part("isthmus-importer");
  if (std::error_code ignored; std::filesystem::exists(program, ignored)) return program.string();
#if defined(ISTHMUS_IMPORTER_IS_OFF)
  return lacking("the importer, and this Isthmus was built without it",
                 "build Isthmus again with -DISTHMUS_IMPORTER=ON");
#elif defined(ISTHMUS_LIBCLANG_IS_ABSENT)
  return lacking("libclang, and this Isthmus was built without it",
                 "install libclang-19-dev, and build Isthmus again");
#else
  return lacking(text("the importer, and there is no isthmus-importer in {} or {}",
                      installation_folder().native(), program.parent_path().native()),
                 "install Isthmus again, or copy that file along with it");
#endif
}

/// `printed` is what the importer said as it ended.
Failure stopped_early(const Request& request, const std::string& printed) {
  const std::string& header = request.includes.front();
  if (printed.find("out of memory") != std::string::npos ||
      printed.find("bad_alloc") != std::string::npos) {
    return fail(ErrorKind::memory, "{}: error: clang ran out of memory on it", header);
  }
  return fail(ErrorKind::declaration,
              "{}: error: clang stopped before it had read this header{}{}\nhelp: it does so on "
              "code that nests thousands of levels deep; if that is a macro, leave it out with {}",
              header, printed.empty() ? "" : ":\n", printed, request.option("exclude"));
}

Result<Imported> read_answer(const Finished& finished, const std::string& program,
                             const Request& request) {
  const Words parts = split(finished.output, '\0');
  if (parts.size() < 3) {
    // Only the loader can have printed anything so early.
    if (parts[0].empty())
      return lacking(text("the importer, and {} does not start", program), "install Isthmus again");
    return lacking("libclang, and that does not load: " + parts[0], "install libclang-19-dev");
  }
  if (parts[1] != ISTHMUS_VERSION) {
    return lacking(text("the importer, and {} belongs to another version of Isthmus", program),
                   "install Isthmus again");
  }
  // The last part has no NUL after it, so it is never the answer's.
  if (parts.size() > 3 && finished.has_succeeded) {
    if (auto answer = answer_in({parts.begin() + 3, parts.end() - 1})) return std::move(*answer);
  }
  constexpr std::size_t most_shown = 4000;
  return stopped_early(request, parts.back().substr(0, most_shown));
}

/// Only the folders and the definitions. A package's folders are the system's, so that the headers
/// of what it depends on are not taken for its own.
Result<> add_package_flags(const std::string& package, Words& flags) {
  auto words = run_pkg_config("--cflags", package);
  if (!words) return failure_of(words);
  for (std::size_t index = 0; index < words->size(); ++index) {
    const std::string& word = (*words)[index];
    if (word == "-isystem" && index + 1 < words->size()) {
      flags.insert(flags.end(), {word, (*words)[++index]});
    } else if (word.size() > 2 && word.starts_with("-I")) {
      flags.insert(flags.end(), {"-isystem", word.substr(2)});
    } else if (word.size() > 2 && (word.starts_with("-D") || word.starts_with("-U"))) {
      flags.push_back(word);
    }
  }
  return {};
}

}  // namespace

Result<Request> make_request(const Words& headers, const std::filesystem::path& base,
                             const Options& options, const Target& target) {
  namespace fs = std::filesystem;
  Request request{.options = options, .target = target};
  std::error_code ignored;
  for (const std::string& header : headers) {
    const fs::path file = fs::absolute(base / header, ignored);
    const bool is_file = fs::is_regular_file(file, ignored);
    if (!is_file && (header.empty() || header.starts_with('/') || header.starts_with('.')))
      return fail(ErrorKind::declaration, "{}: error: there is no such file", header);
    request.includes.push_back(
        is_file ? (fs::weakly_canonical(file.parent_path(), ignored) / file.filename()).string()
                : header);
  }
  for (const std::string& folder : options.flags.include_folders)
    request.compiler_flags.push_back("-I" + fs::absolute(fs::path(".") / folder, ignored).string());
  for (const std::string& definition : options.flags.definitions) {
    if (!is_c_name(definition.substr(0, definition.find_first_of("=("))))
      return fail(ErrorKind::value, "{} is not `NAME` or `NAME=VALUE`", string_literal(definition));
    request.compiler_flags.push_back("-D" + definition);
  }
  for (const std::string& package : options.flags.packages) {
    if (auto added = add_package_flags(package, request.compiler_flags); !added)
      return failure_of(added);
  }
  return request;
}

Result<Imported> run_importer(const Request& request) {
  auto program = find_importer();
  if (!program) return failure_of(program);
  Words words = words_of(request);
  for (const std::string& word : words) {
    if (word.find('\0') != std::string::npos)
      return fail(ErrorKind::value, "{} cannot hold a NUL", string_literal(word));
  }
  words.insert(words.begin(), {*program, ISTHMUS_VERSION});
  const auto finished = run_program(std::move(words), ErrorKind::unsupported,
                                    std::numeric_limits<std::size_t>::max());
  if (finished) return read_answer(*finished, *program, request);
  return lacking(
      text("the importer, and {} does not start: {}", *program, finished.error().message),
      "install Isthmus again");
}

}  // namespace isthmus::header
