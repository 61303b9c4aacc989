// SPDX-License-Identifier: MIT
// A DBImpl whose every call runs in a tile.

#ifndef STORAGE_LEVELDB_TILES_DATABASE_H_
#define STORAGE_LEVELDB_TILES_DATABASE_H_

#include <memory>
#include <string>

#include "db/db_impl.h"
#include "tiles/env.h"

namespace leveldb {
namespace tiles {

// A base class rather than a member, so that the tile outlives ~DBImpl().
struct TileHolder {
  const std::shared_ptr<TileEnv> tile_env;
};

class Database final : private TileHolder, public DBImpl {
 public:
  // `options.env` is `env`.
  Database(TileEnv* env, const Options& options, const std::string& dbname);
  ~Database() override;

  Status Put(const WriteOptions& options, const Slice& key, const Slice& value) override;
  Status Delete(const WriteOptions& options, const Slice& key) override;
  Status Write(const WriteOptions& options, WriteBatch* updates) override;
  Status Get(const ReadOptions& options, const Slice& key, std::string* value) override;
  Iterator* NewIterator(const ReadOptions& options) override;
  bool GetProperty(const Slice& property, std::string* value) override;
  void GetApproximateSizes(const Range* range, int n, uint64_t* sizes) override;
  void CompactRange(const Slice* begin, const Slice* end) override;

  void TEST_CompactRange(int level, const Slice* begin, const Slice* end) override;
  Iterator* TEST_NewInternalIterator() override;
  int64_t TEST_MaxNextLevelOverlappingBytes() override;

  // In place of a background job that could not enter the tile.
  static void FailBackgroundWork(DBImpl* db, const Status& why);

 private:
  template <typename Fn>
  Status RunForStatus(const Fn& fn);
  template <typename Fn>
  Iterator* RunForIterator(const Fn& fn);

  // For the methods that cannot return a Status. Returns whether `entry` is OK.
  bool LogFailure(const char* method, const Status& entry) const;

  Tile* const tile_;
};

}  // namespace tiles
}  // namespace leveldb

#endif  // STORAGE_LEVELDB_TILES_DATABASE_H_
