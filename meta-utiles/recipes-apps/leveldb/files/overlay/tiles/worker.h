// SPDX-License-Identifier: MIT
// The thread of a restricted database. It owns the tile and does the background work, since an
// Env's threads also run other people's jobs and must not have the rights.

#ifndef STORAGE_LEVELDB_TILES_WORKER_H_
#define STORAGE_LEVELDB_TILES_WORKER_H_

#include <utile.h>

#include <functional>
#include <memory>
#include <queue>

#include "port/port.h"

namespace leveldb {
namespace tiles {

class Worker {
 public:
  // Returns null and sets errno if it cannot start a thread with these rights.
  static std::unique_ptr<Worker> Start(const utile_cap& rights);

  // Finishes the jobs first.
  ~Worker();

  void Post(std::function<void()> job);

  // Returns once the job is done. It must not refer to the caller's stack, which may be private.
  void Run(std::function<void()> job);

 private:
  Worker() = default;

  static void* Main(void* worker);

  pthread_t thread_{};
  bool started_ = false;

  port::Mutex mutex_;
  port::CondVar changed_{&mutex_};
  std::queue<std::function<void()>> jobs_;  // The front one is running.
  bool stopping_ = false;
};

}  // namespace tiles
}  // namespace leveldb

#endif  // STORAGE_LEVELDB_TILES_WORKER_H_
