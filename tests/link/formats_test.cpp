#include "link/link_fixture.hpp"
#include "link/linker_script.hpp"
#include "link/loader_folders.hpp"

namespace isthmus {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

TEST(LinkerScript, ListsInputsAndNothingElse) {
  EXPECT_THAT(linker_script_inputs("/* INPUT(no) */ /**/ OUTPUT_FORMAT(elf64-x86-64)\n"
                                   "GROUP ( /a.so.6, \"b c.so\" AS_NEEDED ( d.so ) ) INPUT(-le)"),
              ElementsAre("/a.so.6", "b c.so", "d.so", "-le"));
}

TEST(LinkerScript, EndsOnUnfinishedText) {
  for (const char* script : {"", "/*", "/*/ INPUT(a)", "INPUT(", "INPUT(\"", ")))", "((("}) {
    EXPECT_THAT(linker_script_inputs(script), IsEmpty()) << script;
  }
}

TEST(LoaderCache, GivesTheFolderOfAnInstalledLibrary) {
  const std::string cache = read_file("/etc/ld.so.cache", 1 << 26, ErrorKind::link).value();
  const auto folders = cached_folders(cache, "libz.so");
  ASSERT_FALSE(folders.empty());
  EXPECT_TRUE(std::filesystem::exists(folders[0] / "libz.so.1"));
  EXPECT_THAT(cached_folders(cache, "libabsent.so"), IsEmpty());
  for (const std::size_t size : {0, 20, 47, 48, 71, 500}) {
    EXPECT_THAT(cached_folders(cache.substr(0, size), "libz.so"), IsEmpty());
  }
}

}  // namespace
}  // namespace isthmus
