// What the commands share.
#include "cli/commands.hpp"

#include <algorithm>
#include <cstdio>

#include "model/absent.hpp"

namespace isthmus::cli {

void print(std::string_view line) {
  // `finish` reports a stream that has failed.
  (void)std::fwrite(line.data(), 1, line.size(), stdout);
  (void)std::fputc('\n', stdout);
}

void print(const Table& table) {
  std::vector<std::size_t> widths(table.front().size());
  for (const auto& row : table) {
    for (std::size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], row[column].size());
  }
  for (const auto& row : table) {
    std::string line;
    for (std::size_t column = 0; column < row.size(); ++column)
      line += text("  {:<{}}", row[column], widths[column]);
    print(line.substr(0, line.find_last_not_of(' ') + 1));
  }
}

void warn(std::string_view line) { (void)std::fputs(text("{}\n", line).c_str(), stderr); }

int complain(const Error& error) {
  // A file's faults start with their places, as a compiler's do.
  const bool is_placed = error.message.find(": error: ") != std::string::npos;
  warn(is_placed ? error.message : text("isthmus: {}: {}", class_name(error.kind), error.message));
  return exit_bad_input;
}

int finish(int status) {
  if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return status;
  std::perror("isthmus: cannot write the output");
  return exit_bad_input;
}

Result<const Method*> find_function(const Manifest& manifest, const std::string& name) {
  NearestMatch nearest(name);
  const Method* by_whole_name = nullptr;
  for (const Method& method : manifest.methods) {
    if (method.public_name == name) return &method;
    if (method.name == name) by_whole_name = &method;
    nearest.consider(method.public_name);
  }
  if (by_whole_name != nullptr) return by_whole_name;
  if (const std::string why = explain_absent(manifest, name); !why.empty())
    return fail(ErrorKind::attribute, "{}", why);
  return fail(ErrorKind::attribute, "{} has no function `{}`; {}", manifest.name, name,
              nearest.suggestion("`isthmus explain` lists them"));
}

}  // namespace isthmus::cli
