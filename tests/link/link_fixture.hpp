// A scratch folder to lay libraries out in, and short ways to link them.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "link/linker.hpp"
#include "support/file.hpp"

namespace isthmus {

using testing::AllOf;
using testing::HasSubstr;

class LinkTest : public testing::Test {
 protected:
  using Names = std::vector<std::string>;

  void SetUp() override {
    folder_ = testing::TempDir() + "isthmus-link-XXXXXX";
    ASSERT_NE(mkdtemp(folder_.data()), nullptr);
  }

  void TearDown() override {
    unsetenv("LD_LIBRARY_PATH");
    std::filesystem::current_path(FIXTURES);
    std::filesystem::remove_all(folder_);
  }

  [[nodiscard]] std::string at(const std::string& name) const { return folder_ + "/" + name; }

  static std::string bytes_of(const std::string& fixture) {
    return read_file(FIXTURES "/lib" + fixture + ".so", 1 << 24, ErrorKind::link).value();
  }

  void write(const std::string& name, const std::string& bytes) const {
    std::filesystem::create_directories(std::filesystem::path(at(name)).parent_path());
    std::ofstream(at(name), std::ios::binary) << bytes;
  }

  void install(const std::string& fixture, const std::string& name) const {
    write(name, bytes_of(fixture));
  }

  [[nodiscard]] Result<Linker> open(const Names& libraries, const Names& directories = {}) const {
    Links links{.base = folder_};
    for (const std::string& library : libraries) links.libraries.push_back({library});
    for (const std::string& directory : directories) links.directories.push_back({directory});
    return Linker::open(links);
  }

  /// What the function `int symbol(void)` returns, or the error on the way to it.
  static std::string call(const Result<Linker>& linker, const std::string& symbol = "number") {
    const auto address = linker.and_then([&](const Linker& open) { return open.find(symbol); });
    if (!address) return text("{}: {}", class_name(address.error().kind), address.error().message);
    return std::to_string(reinterpret_cast<int (*)()>(*address)());
  }

 private:
  std::string folder_;
};

}  // namespace isthmus
