#include "marshal/pointee_graph.hpp"

namespace isthmus {

void*& PointeeGraph::follow(std::size_t from, const std::byte* pointer, const Type& type,
                            std::size_t count) {
  const Type& element = *type.element;
  const void* what = element.structure != nullptr ? &element.structure->type : &element;
  const auto [entry, is_new] =
      numbers_.try_emplace({pointer, what, type.kind, count}, nodes_.size());
  if (is_new) nodes_.emplace_back();
  nodes_[from].targets.push_back(entry->second);
  Node& target = nodes_[entry->second];
  ++target.incoming;
  return target.copy;
}

/// Takes away the nodes that nothing points to; only a cycle leaves any.
bool PointeeGraph::has_cycle() {
  std::vector<std::size_t> free{0};
  for (std::size_t next = 0; next < free.size(); ++next) {
    for (const std::size_t target : nodes_[free[next]].targets) {
      if (--nodes_[target].incoming == 0) free.push_back(target);
    }
  }
  return free.size() < nodes_.size();
}

}  // namespace isthmus
