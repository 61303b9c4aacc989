// SPDX-License-Identifier: MIT

#include "tiles/database.h"

#include <algorithm>

#include "tiles/batch.h"
#include "tiles/iterator.h"
#include "tiles/open.h"
#include "util/logging.h"

namespace leveldb {
namespace tiles {

Database::Database(TileEnv* env, const Options& options, const std::string& dbname)
    : TileHolder{env->shared_from_this()}, DBImpl(options, dbname), tile_(env->tile()) {}

Database::~Database() { tile_->Retire(); }

template <typename Fn>
Status Database::RunForStatus(const Fn& fn) {
  Status result;
  Status entry = tile_->Run([&] { result = fn(); });
  return std::move(entry.ok() ? result : entry);
}

template <typename Fn>
Iterator* Database::RunForIterator(const Fn& fn) {
  Iterator* inner = nullptr;
  const Status entry = tile_->Run([&] { inner = fn(); });
  return entry.ok() ? NewCopyingIterator(tile_, inner) : NewErrorIterator(entry);
}

bool Database::LogFailure(const char* method, const Status& entry) const {
  if (!entry.ok()) Log(options_.info_log, "%s refused: %s", method, entry.ToString().c_str());
  return entry.ok();
}

Status Database::Put(const WriteOptions& options, const Slice& key, const Slice& value) {
  return RunForStatus([&] {
    Shared<Batch> batch;
    (*batch).Put(key, value);
    return Commit(options, &*batch);
  });
}

Status Database::Delete(const WriteOptions& options, const Slice& key) {
  return RunForStatus([&] {
    Shared<Batch> batch;
    (*batch).Delete(key);
    return Commit(options, &*batch);
  });
}

Status Database::Write(const WriteOptions& options, WriteBatch* updates) {
  return RunForStatus([&] { return DBImpl::Write(options, updates); });
}

Status Database::Get(const ReadOptions& options, const Slice& key, std::string* value) {
  return RunForStatus([&] { return DBImpl::Get(options, key, value); });
}

Iterator* Database::NewIterator(const ReadOptions& options) {
  return RunForIterator([&] { return DBImpl::NewIterator(options); });
}

bool Database::GetProperty(const Slice& property, std::string* value) {
  if (property == kTileProperty) {
    *value = NumberToString(tile_->id());
    return true;
  }
  bool known = false;
  value->clear();
  LogFailure("GetProperty", tile_->Run([&] { known = DBImpl::GetProperty(property, value); }));
  return known;
}

void Database::GetApproximateSizes(const Range* range, int n, uint64_t* sizes) {
  const Status entry = tile_->Run([&] { DBImpl::GetApproximateSizes(range, n, sizes); });
  if (!LogFailure("GetApproximateSizes", entry)) std::fill_n(sizes, n, 0);
}

void Database::CompactRange(const Slice* begin, const Slice* end) {
  LogFailure("CompactRange", tile_->Run([&] { DBImpl::CompactRange(begin, end); }));
}

void Database::TEST_CompactRange(int level, const Slice* begin, const Slice* end) {
  LogFailure("CompactRange", tile_->Run([&] { DBImpl::TEST_CompactRange(level, begin, end); }));
}

Iterator* Database::TEST_NewInternalIterator() {
  return RunForIterator([&] { return DBImpl::TEST_NewInternalIterator(); });
}

int64_t Database::TEST_MaxNextLevelOverlappingBytes() {
  int64_t bytes = -1;
  tile_->Run([&] { bytes = DBImpl::TEST_MaxNextLevelOverlappingBytes(); });
  return bytes;
}

void Database::FailBackgroundWork(DBImpl* db, const Status& why) {
  db->mutex_.Lock();
  db->RecordBackgroundError(why);
  db->mutex_.Unlock();
  // After an error this does no work, and wakes those who wait for it.
  db->BackgroundCall();
}

}  // namespace tiles
}  // namespace leveldb
