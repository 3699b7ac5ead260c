#include "backends/pages.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace isthmus {

std::size_t page_size() { return static_cast<std::size_t>(getpagesize()); }

Result<std::span<std::byte>> map_pages(std::size_t size) {
  // One system call fills them for less than a fault for each would cost.
  void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
  if (pages == MAP_FAILED) {
    return fail(ErrorKind::memory, "cannot map memory for code: {}",
                std::generic_category().message(errno));
  }
  return std::span(static_cast<std::byte*>(pages), size);
}

Result<> seal_pages(std::span<std::byte> pages) {
  auto* begin = reinterpret_cast<char*>(pages.data());
  __builtin___clear_cache(begin, begin + pages.size());
  if (mprotect(begin, pages.size(), PROT_READ | PROT_EXEC) == 0) return {};
  const int cause = errno;
  return fail(cause == ENOMEM ? ErrorKind::memory : ErrorKind::unsupported,
              "cannot make executable memory: {}", std::generic_category().message(cause));
}

}  // namespace isthmus
