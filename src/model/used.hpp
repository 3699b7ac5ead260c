// The manifests that one reaches through `use`.
#pragma once

#include <unordered_set>
#include <vector>

#include "model/manifest.hpp"

namespace isthmus {

/// The manifest and all that it uses, each once, and each after what it uses.
[[nodiscard]] inline std::vector<const Manifest*> with_used(const Manifest& manifest) {
  std::vector<const Manifest*> gathered;
  std::unordered_set<const Manifest*> seen;
  const auto gather = [&](const auto& self, const Manifest& each) -> void {
    if (!seen.insert(&each).second) return;
    for (const SharedManifest& used : each.uses) self(self, *used);
    gathered.push_back(&each);
  };
  gather(gather, manifest);
  return gathered;
}

}  // namespace isthmus
