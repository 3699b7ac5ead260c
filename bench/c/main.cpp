#include <cstdio>
#include <stdexcept>

#include "table.hpp"

int main(int count, char** words) try {
  if (count < 3) throw std::runtime_error("usage: c_bench TITLE PATH [TITLE PATH]...");
  isthmus::bench::print_table({words + 1, words + count});
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
