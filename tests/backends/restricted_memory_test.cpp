// Processes that may not make executable memory. Each test restricts a child of its own, and this
// process never uses the engine, so every child starts afresh.
#include <dlfcn.h>
#include <gmock/gmock.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <functional>

#include "backends/fixture.hpp"

namespace isthmus::sketch {
namespace {

using testing::HasSubstr;

void in_child(const std::function<void()>& body) {
  std::fflush(stdout);
  const pid_t child = fork();
  if (child == 0) {
    unsetenv("ISTHMUS_BACKEND");
    EXPECT_NO_THROW(body());
    std::fflush(stdout);
    _exit(testing::Test::HasFailure() ? 1 : 0);
  }
  int status = 0;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
}

/// From now on `call` fails whenever its third argument has all of `bits`.
void deny(std::uint32_t call, std::uint32_t bits = 0) {
  auto steps = std::to_array<sock_filter>({
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 4),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS,
               offsetof(seccomp_data, args) + (2 * sizeof(std::uint64_t))),
      BPF_STMT(BPF_ALU | BPF_AND | BPF_K, bits),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, bits, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  });
  const sock_fprog program{steps.size(), steps.data()};
  ASSERT_EQ(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
  ASSERT_EQ(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program), 0);
}

/// The filter that systemd installs for `MemoryDenyWriteExecute` on older kernels.
void deny_write_execute() {
  deny(SYS_mmap, PROT_WRITE | PROT_EXEC);
  deny(SYS_mprotect, PROT_EXEC);
  deny(SYS_pkey_mprotect, PROT_EXEC);
}

Backend& chosen() { return *must(choose_backend()); }

void expect_libffi_to_serve() {
  EXPECT_TRUE(round_trips(chosen(), 9));
  EXPECT_EQ(chosen().name(), "libffi");
  std::vector<Trampoline> live;
  for (int amount = 0; amount < 10'000; ++amount) {
    ASSERT_EQ(run(live.emplace_back(must(adder(chosen(), amount))), 1), amount + 1);
  }
  in_child([&] {
    live.clear();
    EXPECT_TRUE(round_trips(chosen(), 10));
  });
  EXPECT_EQ(run(live.back(), 1), 10'000);
  EXPECT_EQ(exposed_code(), "");
}

TEST(RestrictedMemory, UnderMemoryDenyWriteExecute) {
  in_child([] {
    constexpr int set_mdwe = 65;  // PR_SET_MDWE, which older headers lack.
    constexpr int refuse_exec_gain = 1;
    // As systemd does, before Linux 6.3.
    if (prctl(set_mdwe, refuse_exec_gain, 0, 0, 0) != 0) deny_write_execute();
    expect_libffi_to_serve();
  });
}

TEST(RestrictedMemory, UnderSystemdsFilter) {
  in_child([] {
    deny_write_execute();
    expect_libffi_to_serve();
  });
}

TEST(RestrictedMemory, UnderSystemdsFilterWithoutMemoryFiles) {
  in_child([] {
    deny_write_execute();
    deny(SYS_memfd_create);
    expect_libffi_to_serve();
  });
}

TEST(RestrictedMemory, ARestrictionThatComesLateLeavesEarlierCodeWorking) {
  in_child([] {
    const Trampoline earlier = must(adder(chosen(), 5));
    EXPECT_EQ(chosen().name(), "jit");
    deny_write_execute();
    expect_libffi_to_serve();
    EXPECT_EQ(run(earlier, 1), 6);
  });
}

TEST(RestrictedMemory, WithNoNewExecutableMappingsCallsWorkAndCallbacksSayWhyNot) {
  in_child([] {
    deny_write_execute();
    deny(SYS_mmap, PROT_EXEC);
    EXPECT_EQ(call<long>(must(thunk_for(chosen(), {{i64}, i64})), labs, -7L), 7);
    const auto callback = adder(chosen(), 1);
    ASSERT_FALSE(callback);
    EXPECT_EQ(callback.error().kind, ErrorKind::unsupported);
    EXPECT_THAT(callback.error().message, HasSubstr("callbacks need executable memory"));
  });
}

TEST(RestrictedMemory, AForcedJitSaysWhyItCannotRun) {
  in_child([] {
    deny_write_execute();
    setenv("ISTHMUS_BACKEND", "jit", 1);
    const auto thunk = thunk_for(chosen(), {});
    ASSERT_FALSE(thunk);
    EXPECT_THAT(thunk.error().message, HasSubstr("cannot make executable memory"));
  });
}

/// A private copy of the module's file, loaded.
class Module {
 public:
  explicit Module(int number)
      : path_(text("{}isthmus-module-{}-{}.so", testing::TempDir(), getpid(), number)) {
    std::filesystem::copy_file(MODULE_PATH, path_);
    library_ = dlopen(path_.c_str(), RTLD_NOW | RTLD_GLOBAL);
    if (library_ == nullptr) throw std::runtime_error(dlerror());
  }
  ~Module() { unlink(path_.c_str()); }

  [[nodiscard]] void* find(const char* symbol) const { return dlsym(library_, symbol); }
  [[nodiscard]] bool works() const {
    return reinterpret_cast<bool (*)()>(find("module_round_trips"))();
  }

  /// As a package upgrade does.
  void replace_file() const {
    const std::string other(std::filesystem::file_size(path_), '\xCC');
    unlink(path_.c_str());
    std::ofstream(path_) << other;
  }

 private:
  std::string path_;
  void* library_ = nullptr;
};

TEST(RestrictedMemory, SeveralCopiesOfTheEngineShareOneProcess) {
  in_child([] {
    const Module first(1);
    const Module second(2);
    EXPECT_TRUE(first.works());
    deny_write_execute();
    deny(SYS_memfd_create);
    EXPECT_TRUE(second.works() && first.works() && round_trips(chosen(), 1));
    EXPECT_EQ(first.find("ffi_call"), nullptr);
  });
}

TEST(RestrictedMemory, AReplacedModuleFileIsNeverRun) {
  in_child([] {
    const Module with_memory_files(1);
    const Module without(2);
    with_memory_files.replace_file();
    without.replace_file();
    deny_write_execute();
    EXPECT_TRUE(with_memory_files.works());
    deny(SYS_memfd_create);
    EXPECT_FALSE(without.works());
  });
}

}  // namespace
}  // namespace isthmus::sketch
