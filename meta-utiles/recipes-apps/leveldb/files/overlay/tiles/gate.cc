// SPDX-License-Identifier: MIT

#include "tiles/gate.h"

#include "port/port.h"
#include "util/mutexlock.h"
#include "util/no_destructor.h"

namespace leveldb {
namespace tiles {

namespace {

// One for all gates, so that Leave() need not touch a gate that may be gone.
struct WaitingRoom {
  port::Mutex mutex;
  port::CondVar changed{&mutex};
};

WaitingRoom* Room() {
  static NoDestructor<WaitingRoom> room;
  return room.get();
}

}  // namespace

void Gate::WakeAll() {
  MutexLock lock(&Room()->mutex);
  Room()->changed.SignalAll();
}

void Gate::EnterOnceOpen() {
  Leave();
  MutexLock lock(&Room()->mutex);
  while (state_ & kClosed) Room()->changed.Wait();
  state_ += kOne;
}

void Gate::Close() {
  MutexLock lock(&Room()->mutex);
  while (state_.fetch_or(kClosed) & kClosed) Room()->changed.Wait();
  while (state_ != kClosed) Room()->changed.Wait();
}

void Gate::Open() {
  state_ &= ~kClosed;
  WakeAll();
}

}  // namespace tiles
}  // namespace leveldb
