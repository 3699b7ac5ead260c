#include "link/link_fixture.hpp"

namespace isthmus {
namespace {

using Search = LinkTest;

TEST_F(Search, FindsSystemLibrariesByBareNameAndFileName) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"m", "cos"},           {"libm.so", "cos"}, {"libm.so.6", "cos"},
      {"c", "strlen"},        {"z", "crc32"},     {"libz.so", "crc32"},
      {"libz.so.1", "crc32"}, {"dl", "dlopen"},   {"pthread", "pthread_create"}};
  for (const auto& [library, symbol] : cases) {
    const auto linker = open({library});
    ASSERT_TRUE(linker) << linker.error().message;
    EXPECT_TRUE(linker->find(symbol)) << library;
  }
}

TEST_F(Search, UsesTheCLibraryWhenNoneIsNamed) {
  EXPECT_EQ(call(open({}), "getpid"), std::to_string(getpid()));
}

TEST_F(Search, TakesAbsolutePathsAndPathsFromTheBase) {
  install("one", "deep/plugin.bin");
  EXPECT_EQ(call(open({at("deep/plugin.bin")})), "1");
  EXPECT_EQ(call(open({"deep/plugin.bin"})), "1");
}

TEST_F(Search, PicksTheHighestVersionByNumber) {
  install("one", "libv.so.9");
  install("two", "libv.so.10");
  install("one", "libv.so.10.1");
  write("libv.so.11.debug", "not a library");
  EXPECT_EQ(call(open({"v"}, {"."})), "2");
  EXPECT_EQ(call(open({"libv.so"}, {"."})), "2");
  EXPECT_EQ(call(open({"libv.so.9"}, {"."})), "1");
  EXPECT_THAT(call(open({"libv.so.1"}, {"."})), HasSubstr("cannot find library `libv.so.1`"));
}

TEST_F(Search, PrefersTheUnversionedFileThenAVersionThenAnArchive) {
  write("libv.a", "!<arch>\n");
  install("two", "libv.so.2");
  EXPECT_EQ(call(open({"v"}, {"."})), "2");
  install("one", "libv.so");
  EXPECT_EQ(call(open({"v"}, {"."})), "1");
}

TEST_F(Search, LooksInLinkdirsInOrderThenTheEnvironmentThenTheSystem) {
  install("one", "first/libz.so.1");
  install("two", "second/libz.so");
  setenv("LD_LIBRARY_PATH", ("/nowhere:" + at("second")).c_str(), 1);
  EXPECT_EQ(call(open({"z"}, {"absent", "first", "second"})), "1");
  EXPECT_EQ(call(open({"z"})), "2");
}

TEST_F(Search, LeavesTheCurrentFolderAloneUnlessAsked) {
  install("one", "libhere.so");
  std::filesystem::current_path(at(""));
  setenv("LD_LIBRARY_PATH", ":.:./:", 1);
  for (const char* name : {"here", "libhere.so"}) {
    EXPECT_THAT(call(open({name})), AllOf(HasSubstr("cannot find"), HasSubstr("`// @linkdir: .`")));
  }
  EXPECT_EQ(call(open({"./libhere.so"})), "1");
  EXPECT_EQ(call(open({"here"}, {"."})), "1");
}

TEST_F(Search, AppliesOnlyThisSystemsDirectives) {
  install("one", "linux/libv.so");
  install("two", "macos/libv.so");
  const Links links{.libraries = {{"gfx", System::windows}, {"v", System::gnu_linux}},
                    .directories = {{"macos", System::macos}, {"linux", System::gnu_linux}},
                    .base = at("")};
  EXPECT_EQ(call(Linker::open(links)), "1");
}

TEST_F(Search, FollowsLinkerScripts) {
  install("one", "libreal.so.1");
  write("libextra.a", "!<arch>\n");
  write("libinner.so", "INPUT(libreal.so.1 -lz)");
  write("libouter.so", "GROUP ( libinner.so libextra.a AS_NEEDED ( libouter.so ) )");
  const auto linker = open({"./libouter.so"});
  ASSERT_EQ(call(linker), "1");
  EXPECT_TRUE(linker->find("crc32"));
  EXPECT_EQ(linker->libraries().size(), 2);
}

TEST_F(Search, OpensALibraryOnceAndNeverUnloadsIt) {
  install("one", "libv.so");
  EXPECT_EQ(call(open({"./libv.so"}), "count_calls"), "1");
  EXPECT_EQ(call(open({"v"}, {"."}), "count_calls"), "2");
  EXPECT_EQ(open({"z", "libz.so.1"}).value().libraries().size(), 1);
}

}  // namespace
}  // namespace isthmus
