// SPDX-License-Identifier: MIT
// Counts the threads that use a tile. One that lost its rights in mid-call would die holding the
// database's mutex, so rights change only while the gate is closed and nobody is inside.

#ifndef STORAGE_LEVELDB_TILES_GATE_H_
#define STORAGE_LEVELDB_TILES_GATE_H_

#include <atomic>

namespace leveldb {
namespace tiles {

class Gate {
 public:
  // Waits while the gate is closed.
  void Enter() {
    if (state_.fetch_add(kOne, std::memory_order_acquire) & kClosed) EnterOnceOpen();
  }

  // From inside: enters on behalf of a background job, which must never wait here.
  void Admit() { state_.fetch_add(kOne, std::memory_order_relaxed); }

  // The gate may be destroyed as soon as the count has dropped.
  void Leave() {
    if (state_.fetch_sub(kOne, std::memory_order_release) == (kOne | kClosed)) WakeAll();
  }

  // Returns once nobody is inside. One thread at a time has the gate closed.
  void Close();
  void Open();

 private:
  static constexpr unsigned kClosed = 1;
  static constexpr unsigned kOne = 2;

  static void WakeAll();
  void EnterOnceOpen();

  std::atomic<unsigned> state_{0};
};

}  // namespace tiles
}  // namespace leveldb

#endif  // STORAGE_LEVELDB_TILES_GATE_H_
