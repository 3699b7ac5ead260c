#include "marshal/scratch.hpp"

#include <cstdlib>

namespace isthmus {

std::byte* Scratch::allocate_block(std::size_t size, std::size_t alignment, bool zeroed) {
  // A small request takes a block to share; a large one its own, which `calloc` zeroes for free.
  constexpr std::size_t shared_size = 8192;
  constexpr std::size_t largest = PTRDIFF_MAX / 2;
  if (size > largest) return nullptr;
  const bool is_shared = size + alignment <= shared_size / 4;
  const std::size_t total = sizeof(Block) + (is_shared ? shared_size : size + alignment);
  void* memory = zeroed && !is_shared ? std::calloc(1, total) : std::malloc(total);
  if (memory == nullptr) return nullptr;
  blocks_ = new (memory) Block{blocks_};
  auto* start = reinterpret_cast<std::byte*>(blocks_ + 1);
  if (!is_shared) return start + (-reinterpret_cast<std::uintptr_t>(start) & (alignment - 1));
  next_ = start;
  end_ = start + shared_size;
  return try_allocate(size, alignment, zeroed);
}

void Scratch::free_blocks() {
  while (blocks_ != nullptr) std::free(std::exchange(blocks_, blocks_->earlier));
}

}  // namespace isthmus
