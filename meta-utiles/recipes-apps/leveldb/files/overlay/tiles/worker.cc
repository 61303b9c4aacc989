// SPDX-License-Identifier: MIT

#include "tiles/worker.h"

#include "util/mutexlock.h"

namespace leveldb {
namespace tiles {

std::unique_ptr<Worker> Worker::Start(const utile_cap& rights) {
  std::unique_ptr<Worker> worker(new Worker);
  if (utile_clone(&worker->thread_, nullptr, &rights, 1, &Main, worker.get()) < 0) return nullptr;
  worker->started_ = true;
  return worker;
}

Worker::~Worker() {
  if (!started_) return;
  Post([this] { stopping_ = true; });
  utile_join(thread_, nullptr);
}

void Worker::Post(std::function<void()> job) {
  MutexLock lock(&mutex_);
  jobs_.push(std::move(job));
  changed_.SignalAll();
}

void Worker::Run(std::function<void()> job) {
  Post(std::move(job));
  MutexLock lock(&mutex_);
  while (!jobs_.empty()) changed_.Wait();
}

void* Worker::Main(void* worker) {
  Worker* self = static_cast<Worker*>(worker);
  pthread_setname_np(pthread_self(), "leveldb");

  MutexLock lock(&self->mutex_);
  while (!self->stopping_) {
    while (self->jobs_.empty()) self->changed_.Wait();
    const std::function<void()>& job = self->jobs_.front();
    self->mutex_.Unlock();
    job();
    self->mutex_.Lock();
    self->jobs_.pop();
    self->changed_.SignalAll();
  }
  return nullptr;
}

}  // namespace tiles
}  // namespace leveldb
