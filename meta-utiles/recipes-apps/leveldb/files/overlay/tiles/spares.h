// SPDX-License-Identifier: MIT
// A few freed blocks of each size. The first utile_malloc() of a bracket makes a system call, and
// with these a read or a write seldom gets that far.

#ifndef STORAGE_LEVELDB_TILES_SPARES_H_
#define STORAGE_LEVELDB_TILES_SPARES_H_

#include <atomic>
#include <cstddef>

namespace leveldb {
namespace tiles {

class Spares {
 public:
  // The sizes are those that utile_malloc() rounds to: 16 apart, and then four to a doubling.
  static size_t RoundUp(size_t size) {
    if (!Keeps(size)) return size;
    return ((size - 1) | ((size_t{1} << Shift(size)) - 1)) + 1;
  }

  // Returns a block of RoundUp(size), or null.
  char* Take(size_t size) {
    if (!Keeps(size)) return nullptr;
    for (std::atomic<char*>& place : places_[Class(size)]) {
      if (place.load(std::memory_order_relaxed) == nullptr) continue;
      if (char* block = place.exchange(nullptr, std::memory_order_acquire)) return block;
    }
    return nullptr;
  }

  // Returns false if it has no room for the block, or if `size` is 0.
  bool Put(char* block, size_t size) {
    if (!Keeps(size)) return false;
    for (std::atomic<char*>& place : places_[Class(size)]) {
      char* vacant = nullptr;
      if (place.compare_exchange_strong(vacant, block, std::memory_order_release,
                                        std::memory_order_relaxed)) {
        return true;
      }
    }
    return false;
  }

 private:
  static constexpr size_t kLargest = 16384;
  static constexpr size_t kClasses = 36;
  static constexpr size_t kPlaces = 4;

  static bool Keeps(size_t size) { return size - 1 < kLargest; }
  static int Shift(size_t size) { return 29 - __builtin_clz((size - 1) | 64); }
  static size_t Class(size_t size) { return ((size - 1) >> Shift(size)) + 4 * (Shift(size) - 4); }

  std::atomic<char*> places_[kClasses][kPlaces] = {};
};

}  // namespace tiles
}  // namespace leveldb

#endif  // STORAGE_LEVELDB_TILES_SPARES_H_
