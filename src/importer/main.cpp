// The importer as a program, which the engine runs for each import.
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "importer/importer.hpp"
#include "readers/header/exchange.hpp"

namespace isthmus::importer {
namespace {

void set_limit(int resource, rlim_t wanted) {
  rlimit limit{};
  if (getrlimit(resource, &limit) != 0) return;
  limit.rlim_cur = std::min(wanted, limit.rlim_max);
  setrlimit(resource, &limit);
}

/// What Ctrl-C means is for the host to say, and nothing is left running if that ends.
void follow_the_host() {
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
}

/// clang takes some 5 KB of stack for each operator in a row, and its own thread has only 8 MiB.
void prepare_for_clang() {
  setenv("LIBCLANG_NOTHREADS", "1", 1);
  // Linux leaves at least 128 MiB below the first thread's stack.
  set_limit(RLIMIT_STACK, rlim_t{120} << 20);
  // A crash only has to end this process, and the engine reports it.
  setenv("LIBCLANG_DISABLE_CRASH_RECOVERY", "1", 1);
  set_limit(RLIMIT_CORE, 0);
}

/// Ends the part that others may have printed in, and then writes a part for each word.
bool send(const header::Words& words) {
  const std::string parts = '\0' + join(words, {"\0", 1}) + '\0';
  return std::fwrite(parts.data(), 1, parts.size(), stdout) == parts.size() &&
         std::fflush(stdout) == 0;
}

bool serve(const header::Words& arguments) {
  follow_the_host();  // If it has ended already, sending fails.
  if (!send({ISTHMUS_VERSION}) || arguments.size() < 2 || arguments[1] != ISTHMUS_VERSION)
    return false;
  const auto request = header::request_in(std::span(arguments).subspan(2));
  if (!request) return false;
  prepare_for_clang();
  return send(header::words_of(import_headers(*request)));
}

}  // namespace
}  // namespace isthmus::importer

int main(int count, char** arguments) {
  return isthmus::importer::serve({arguments, arguments + count}) ? EXIT_SUCCESS : EXIT_FAILURE;
}
