#include "support/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <string_view>

#include "support/descriptor.hpp"
#include "support/file.hpp"

namespace isthmus {
namespace {

/// What is preloaded here, such as a sanitizer, is not meant for a tool.
std::vector<std::string> tool_environment() {
  std::vector<std::string> settings{"LC_ALL=C"};
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view setting = *entry;
    if (!setting.starts_with("LC_ALL=") && !setting.starts_with("LD_PRELOAD=")) {
      settings.emplace_back(setting);
    }
  }
  return settings;
}

std::vector<char*> c_strings(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

/// Gives an error number. The tool inherits none of the host's blocked or ignored signals.
int spawn(pid_t& child, char* const* words, char* const* settings, int output) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  const int error = posix_spawnp(&child, words[0], &actions, &attributes, words, settings);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

std::string drain(const Descriptor& pipe, std::size_t most_output) {
  std::string output;
  std::array<char, 4096> chunk{};
  for (ssize_t count = 0; (count = read(pipe.number(), chunk.data(), chunk.size())) != 0;) {
    if (count < 0 && errno != EINTR) break;
    if (count > 0 && output.size() < most_output) output.append(chunk.data(), count);
  }
  return output.substr(0, output.find_last_not_of(" \n") + 1);
}

}  // namespace

Result<Finished> run_program(std::vector<std::string> words, ErrorKind kind,
                             std::size_t most_output) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return fail(kind, "{}", system_cause());
  const Descriptor reading(ends[0]);
  Descriptor writing(ends[1]);
  std::vector<std::string> settings = tool_environment();
  pid_t child = 0;
  errno = spawn(child, c_strings(words).data(), c_strings(settings).data(), writing.number());
  if (errno != 0) return fail(kind, "{}", system_cause());
  writing.close();
  std::string output = drain(reading, most_output);
  // Where the host ignores SIGCHLD the status is lost, and callers judge by what the tool made.
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return Finished{status == 0, std::move(output)};
}

}  // namespace isthmus
