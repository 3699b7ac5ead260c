// The manifests that something still holds, so that reading one again shares its types.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "model/manifest.hpp"

namespace isthmus {

/// Make one with `new`, and keep it, since hosts may still load during exit.
class ManifestsInUse {
 public:
  /// Null if there is none.
  [[nodiscard]] SharedManifest find(const std::string& key) {
    const std::lock_guard lock(mutex_);
    const auto found = entries_.find(key);
    return found == entries_.end() ? nullptr : found->second.lock();
  }

  /// Gives the one to use: an earlier one that `serves`, as another thread's may, or else this one.
  template <typename Test>
  SharedManifest add(std::string key, const SharedManifest& manifest, const Test& serves) {
    const std::lock_guard lock(mutex_);
    // Only when the table has doubled, or a file that uses many would take quadratic time.
    if (entries_.size() >= sweep_at_) {
      std::erase_if(entries_, [](const auto& entry) { return entry.second.expired(); });
      sweep_at_ = 2 * entries_.size();
    }
    auto& entry = entries_[std::move(key)];
    if (SharedManifest earlier = entry.lock(); earlier && serves(*earlier)) return earlier;
    entry = manifest;
    return manifest;
  }

 private:
  std::mutex mutex_;
  std::map<std::string, std::weak_ptr<const Manifest>> entries_;
  std::size_t sweep_at_ = 0;
};

}  // namespace isthmus
