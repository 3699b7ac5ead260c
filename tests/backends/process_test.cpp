// Code and trampolines in a living process: threads, fork, descriptors and the environment.
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <functional>
#include <set>
#include <thread>

#include "backends/on_each_backend.hpp"

namespace isthmus::sketch {
namespace {

pid_t start_child(const std::function<bool()>& body) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);  // A deadlock ends as a failure.
    _exit([&]() noexcept { return body() ? 0 : 1; }());
  }
  return child;
}

bool succeeds(pid_t child) {
  int status = 0;
  return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

std::vector<Trampoline> adders(Backend& backend, std::intptr_t first, std::intptr_t count) {
  std::vector<Trampoline> made;
  for (std::intptr_t amount = first; amount < first + count; ++amount) {
    made.push_back(must(adder(backend, amount)));
  }
  return made;
}

bool add_from(const std::vector<Trampoline>& made, std::int64_t first) {
  return std::ranges::all_of(made, [&](const Trampoline& each) { return run(each, 0) == first++; });
}

TEST_P(OnEachBackend, ManyLiveCallbacksEachKeepTheirOwnContext) {
  EXPECT_TRUE(add_from(adders(backend(), 0, 20'000), 0));
}

TEST_P(OnEachBackend, ReleasedTrampolinesAreUsedAgain) {
  std::set<void*> addresses;
  for (int round = 0; round < 3000; ++round) {
    const Trampoline callback = must(adder(backend(), round));
    ASSERT_EQ(run(callback, 1), round + 1);
    addresses.insert(callback.address());
  }
  EXPECT_EQ(addresses.size(), 1U);
}

TEST_P(OnEachBackend, AHandlerMayReleaseItsOwnTrampoline) {
  Trampoline callback;
  const auto replace = [](void* context, const void*, void* result) {
    auto& self = *static_cast<Trampoline*>(context);
    self = {};
    self = must(adder(backend(), 1));
    *static_cast<double*>(result) = 2.5;
  };
  callback = must(callback_for(backend(), {{}, f64}, replace, &callback));
  EXPECT_EQ(reinterpret_cast<double (*)()>(callback.address())(), 2.5);
  EXPECT_EQ(run(callback, 1), 2);
}

TEST_P(OnEachBackend, NoCodeIsWritableOrShared) {
  const std::string before = exposed_code();
  const auto live = adders(backend(), 0, 5000);
  for (std::size_t extra = 0; extra < 40; ++extra) ASSERT_TRUE(round_trips(backend(), extra));
  EXPECT_EQ(exposed_code(), before);
}

TEST_P(OnEachBackend, ThreadsRunCodeWhileOthersAddMore) {
  std::atomic<int> failures = 0;
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (std::size_t thread = 0; thread < 4; ++thread) {
    threads.emplace_back([&, thread] {
      for (std::size_t extra = 40; extra < 140; ++extra) {
        const auto first = static_cast<std::intptr_t>(thread * 1000);
        const bool worked =
            round_trips(backend(), extra + thread) && add_from(adders(backend(), first, 50), first);
        if (!worked) ++failures;
      }
    });
  }
  threads.clear();
  EXPECT_EQ(failures, 0);
}

TEST_P(OnEachBackend, AfterForkNeitherProcessDamagesTheOther) {
  auto inherited = adders(backend(), 0, 100);
  std::array<int, 2> parent_is_done{};
  ASSERT_EQ(pipe(parent_is_done.data()), 0);
  const pid_t child = start_child([&] {
    close(parent_is_done[1]);
    const auto own = adders(backend(), 1000, 100);
    const bool worked_before = round_trips(backend(), 150);
    char byte = 0;
    const bool waited = read(parent_is_done[0], &byte, 1) == 0;
    const bool intact =
        add_from(inherited, 0) && add_from(own, 1000) && round_trips(backend(), 150);
    inherited.clear();
    return worked_before && waited && intact && round_trips(backend(), 151) &&
           add_from(adders(backend(), 3000, 300), 3000);
  });
  inherited.resize(50);
  const auto own = adders(backend(), 2000, 200);
  EXPECT_TRUE(round_trips(backend(), 152));
  for (const int end : parent_is_done) close(end);
  EXPECT_TRUE(succeeds(child));
  EXPECT_TRUE(add_from(inherited, 0) && add_from(own, 2000) && round_trips(backend(), 152));
}

TEST_P(OnEachBackend, AChildWorksThoughAnotherThreadWasBusyAtTheFork) {
  // Nothing below allocates, since a sanitizer's allocator does not survive such a fork.
  const Signature signature{{{i64}}, AbiType{i64}};
  const TrampolineShape* shape = must(backend().trampoline_shape(Target::host(), signature));
  const auto makes_one = [&] { return shape->make(nullptr, nullptr).has_value(); };
  const std::jthread busy([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) makes_one();
  });
  for (int round = 0; round < 20; ++round) ASSERT_TRUE(succeeds(start_child(makes_one)));
}

TEST_P(OnEachBackend, ClosingEveryDescriptorChangesNothing) {
  const auto earlier = adders(backend(), 0, 10);
  EXPECT_TRUE(succeeds(start_child([&] {
    for (int descriptor = 0; descriptor < 1024; ++descriptor) close(descriptor);
    return add_from(earlier, 0) && round_trips(backend(), 160) &&
           add_from(adders(backend(), 0, 30'000), 0);
  })));
}

std::string chosen_with(const char* value) {
  setenv("ISTHMUS_BACKEND", value, 1);
  const auto backend = choose_backend();
  unsetenv("ISTHMUS_BACKEND");
  return backend ? std::string((*backend)->name()) : backend.error().message;
}

TEST(Choice, TheEnvironmentNamesTheBackend) {
  EXPECT_EQ(chosen_with(""), "jit");
  EXPECT_EQ(chosen_with("jit"), "jit");
  EXPECT_EQ(chosen_with("libffi"), "libffi");
  EXPECT_EQ(chosen_with("ffi"),
            "ISTHMUS_BACKEND is \"ffi\"; set it to `jit` or `libffi`, or unset it");
}

TEST(Choice, ARefusedSignatureDoesNotUnseatTheJit) {
  unsetenv("ISTHMUS_BACKEND");
  Backend& backend = *must(choose_backend());
  EXPECT_FALSE(thunk_for(backend, {{structure({})}}));
  EXPECT_EQ(backend.name(), "jit");
}

}  // namespace
}  // namespace isthmus::sketch
