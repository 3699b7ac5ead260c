// The memory that one returned struct leads to, so that each part is copied once.
#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <tuple>
#include <vector>

#include "model/type.hpp"

namespace isthmus {

/// Node 0 is the struct itself.
class PointeeGraph {
 public:
  /// Records an edge, and gives the place for the target's copy: null if it is new.
  [[nodiscard]] void*& follow(std::size_t from, const std::byte* pointer, const Type& type,
                              std::size_t count);

  [[nodiscard]] std::size_t size() const { return nodes_.size(); }
  [[nodiscard]] void* copy_of(std::size_t node) const { return nodes_[node].copy; }
  /// It uses up the edges.
  [[nodiscard]] bool has_cycle();

 private:
  struct Node {
    void* copy = nullptr;
    std::size_t incoming = 0;
    std::vector<std::size_t> targets;
  };

  std::deque<Node> nodes_ = std::deque<Node>(1);
  std::map<std::tuple<const std::byte*, const void*, TypeKind, std::size_t>, std::size_t> numbers_;
};

}  // namespace isthmus
