// SPDX-License-Identifier: MIT
// The blocks of flushed memtables, kept for the next one. utile_malloc() uses up its newest mapping
// before it looks at freed blocks in older ones, and so would touch up to half as much memory again.

#ifndef STORAGE_LEVELDB_TILES_STOCKPILE_H_
#define STORAGE_LEVELDB_TILES_STOCKPILE_H_

#include <atomic>
#include <cstddef>
#include <vector>

#include "port/port.h"
#include "util/mutexlock.h"

namespace leveldb {
namespace tiles {

class Stockpile {
 public:
  // That of util/arena.cc.
  static constexpr size_t kBlockSize = 4096;

  explicit Stockpile(size_t bytes) : capacity_(bytes / kBlockSize + 1) {}

  // Returns null if it is empty.
  char* Take() {
    if (empty_.load(std::memory_order_relaxed)) return nullptr;
    MutexLock lock(&mutex_);
    if (blocks_.empty()) return nullptr;
    char* block = blocks_.back();
    blocks_.pop_back();
    empty_.store(blocks_.empty(), std::memory_order_relaxed);
    return block;
  }

  // Returns false if it is full.
  bool Put(char* block) {
    MutexLock lock(&mutex_);
    if (blocks_.size() == capacity_) return false;
    blocks_.push_back(block);
    empty_.store(false, std::memory_order_relaxed);
    return true;
  }

 private:
  const size_t capacity_;
  port::Mutex mutex_;
  std::vector<char*> blocks_;
  std::atomic<bool> empty_{true};
};

}  // namespace tiles
}  // namespace leveldb

#endif  // STORAGE_LEVELDB_TILES_STOCKPILE_H_
