#include <unistd.h>

#include <cmath>
#include <thread>

#include "link/link_fixture.hpp"

namespace isthmus {
namespace {

using Symbols = LinkTest;

TEST_F(Symbols, ComeFromTheFirstLibraryThatHasThem) {
  EXPECT_EQ(call(open({"z", "one", "two"}, {FIXTURES})), "1");
  EXPECT_EQ(call(open({"z", "two", "one"}, {FIXTURES})), "2");
}

TEST_F(Symbols, OfANamedLibraryBeatThoseOfADependency) {
  EXPECT_EQ(call(open({"z", "shadow"}, {FIXTURES}), "getpid"), "-7");
  EXPECT_EQ(call(open({"c", "shadow"}, {FIXTURES}), "getpid"), std::to_string(getpid()));
}

TEST_F(Symbols, CanBePickedByVersion) {
  const auto linker = open({"versioned"}, {FIXTURES});
  EXPECT_EQ(call(linker, "number"), "20");
  EXPECT_EQ(call(linker, "number@FIXTURE_1"), "10");
  EXPECT_EQ(call(linker, "number@FIXTURE_2"), "20");
  EXPECT_EQ(call(linker, "number@@FIXTURE_2"), "20");
  EXPECT_THAT(call(linker, "number@FIXTURE_3"), HasSubstr("cannot find symbol `number@FIXTURE_3`"));
  EXPECT_THAT(call(linker, "number@"), HasSubstr("cannot find symbol"));
}

TEST_F(Symbols, ThatAreMissingAreNamedWithTheLibraries) {
  const auto linker = open({"one", "two"}, {FIXTURES});
  EXPECT_EQ(call(linker, "absent"),
            "LinkError: cannot find symbol `absent` in " FIXTURES "/libone.so or " FIXTURES
            "/libtwo.so; if it is in another library, name that with `// @link:`");
  EXPECT_EQ(call(linker), "1");
}

// The sanitizers replace the allocator, so their builds are the ones that can fail here.
TEST_F(Symbols, FreeWhatTheProcessAllocates) {
  for (const Names& libraries : {Names{}, Names{"c"}, Names{"z"}}) {
    EXPECT_EQ(open(libraries).value().find("free").value(), reinterpret_cast<void*>(&std::free));
  }
}

TEST_F(Symbols, OfVariablesAreTheCopyInUse) {
  EXPECT_EQ(open({}).value().find("optind").value(), &optind);
  EXPECT_EQ(open({"m"}).value().find("signgam").value(), &signgam);
}

TEST_F(Symbols, AreFoundFromManyThreadsAtOnce) {
  const auto linker = open({"one", "two"}, {FIXTURES});
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (int round = 0; round < 200; ++round) {
        EXPECT_EQ(call(linker), "1");
        EXPECT_THAT(call(linker, "absent"), HasSubstr("`absent`"));
      }
    });
  }
}

}  // namespace
}  // namespace isthmus
