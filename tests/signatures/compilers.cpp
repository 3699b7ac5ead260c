#include "signatures/compilers.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>

#include "signatures/strays.hpp"

namespace isthmus::signatures {
namespace {

bool run(std::vector<std::string> command) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);
  pid_t child = 0;
  int status = 0;
  return posix_spawnp(&child, words.front(), nullptr, nullptr, words.data(), environ) == 0 &&
         waitpid(child, &status, 0) == child && status == 0;
}

}  // namespace

std::vector<Compiler> compilers() {
  const Cpu cpu = Target::host().cpu;
  const Target on_linux{cpu, System::gnu_linux};
  if (cpu == Cpu::aarch64) {
    return {
        {"gcc", on_linux, {"aarch64-linux-gnu-gcc", "-fPIC"}, gcc_strays_on_aapcs64},
        {"clang", on_linux, {"clang-19", "--target=aarch64-linux-gnu", "-fPIC"}},
        {"clang",
         {cpu, System::macos},
         {"clang-19", "--target=arm64-apple-macos-elf"},
         clang_strays_on_apple},
    };
  }
  const Target on_windows{cpu, System::windows};
  return {
      {"gcc", on_linux, {"gcc", "-fPIC"}, gcc_strays_on_system_v},
      {"clang", on_linux, {"clang-19", "-fPIC"}, clang_strays_on_system_v},
      {"gcc",
       on_windows,
       {"gcc", "-fPIC", "-mabi=ms", "-mms-bitfields", "-DGCC_WIN64"},
       gcc_strays_on_win64},
      {"clang",
       on_windows,
       {"clang-19", "--target=x86_64-pc-windows-msvc-elf", "-mno-stack-arg-probe"}},
  };
}

bool compile(const Compiler& compiler, std::string_view source, const std::string& stem) {
  std::ofstream(stem + ".c") << source;
  std::vector<std::string> command = compiler.command;
  // Only optimised code relies on narrow arguments having been extended.
  command.insert(command.end(),
                 {"-O1", "-std=gnu17", "-w", "-Wno-psabi", "-ffreestanding", "-fno-strict-aliasing",
                  "-fno-stack-protector", "-fno-asynchronous-unwind-tables", "-pipe", "-c",
                  stem + ".c", "-o", stem + ".o"});
  if (compiler.name == "gcc") command.emplace_back("-Wno-packed-bitfield-compat");
  const char* linker = compiler.target.cpu == Cpu::aarch64 ? "aarch64-linux-gnu-ld" : "ld";
  return run(command) && run({linker, "-shared", "-Bsymbolic", "--no-undefined", "-z",
                              "noexecstack", stem + ".o", "-o", stem + ".so"});
}

}  // namespace isthmus::signatures
