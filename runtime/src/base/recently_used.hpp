#pragma once

#include <concepts>
#include <cstddef>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>

#include "base/digest.hpp"

namespace gridloom::detail {

/// A thread-safe LRU cache.
///
/// Each time an evicted key is requested again, the capacity grows by one, up to 16384. So a program that cycles
/// through many keys misses each only twice, while keys that are used once do not pile up.
template <std::default_initializable T>
class RecentlyUsed {
 public:
  explicit RecentlyUsed(std::size_t room) : room_(room) {}

  /// A missing value is default-constructed. The returned pointer keeps it alive even after eviction.
  std::shared_ptr<T> find_or_add(std::string_view key) {
    std::shared_ptr<T> dropped;  // Declared before the lock, so that it is destroyed after unlocking.
    const std::scoped_lock lock(mutex_);
    // A long key is compared sooner than it is hashed.
    if (!recent_.empty() && recent_.front().key == key) return recent_.front().value;
    if (const auto found = places_.find(key); found != places_.end()) {
      recent_.splice(recent_.begin(), recent_, found->second);
      return recent_.front().value;
    }
    if (dropped_hashes_.erase(quick_hash(key)) != 0 && room_ < most_room) ++room_;
    if (recent_.size() == room_) {
      if (dropped_hashes_.size() == 2 * most_room) dropped_hashes_.clear();
      dropped_hashes_.insert(quick_hash(recent_.back().key));
      dropped = std::move(recent_.back().value);
      places_.erase(recent_.back().key);
      recent_.pop_back();
    }
    recent_.push_front({std::string(key), std::make_shared<T>()});
    places_.emplace(recent_.front().key, recent_.begin());
    return recent_.front().value;
  }

 private:
  struct Entry {
    std::string key;
    std::shared_ptr<T> value;
  };
  struct Hash {
    std::size_t operator()(std::string_view key) const { return quick_hash(key); }
  };
  static constexpr std::size_t most_room = 16384;

  std::mutex mutex_;
  std::size_t room_;
  std::list<Entry> recent_;  ///< The latest first.
  std::unordered_map<std::string_view, typename std::list<Entry>::iterator, Hash> places_;
  std::unordered_set<std::size_t> dropped_hashes_;
};

}  // namespace gridloom::detail
