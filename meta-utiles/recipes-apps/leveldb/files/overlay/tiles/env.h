// SPDX-License-Identifier: MIT
// What a protected database has in place of its caller's Env. It holds the tile, buffers writes
// there, and runs background work inside it.

#ifndef STORAGE_LEVELDB_TILES_ENV_H_
#define STORAGE_LEVELDB_TILES_ENV_H_

#include <memory>
#include <string>

#include "leveldb/env.h"
#include "tiles/tile.h"

namespace leveldb {
namespace tiles {

class TileEnv final : public EnvWrapper, public std::enable_shared_from_this<TileEnv> {
 public:
  TileEnv(Env* target, std::unique_ptr<Tile> tile) : EnvWrapper(target), tile_(std::move(tile)) {}

  Tile* tile() const { return tile_.get(); }

  Status NewWritableFile(const std::string& name, WritableFile** result) override;
  Status NewAppendableFile(const std::string& name, WritableFile** result) override;

  // Only a DBImpl calls this, and `db` is that DBImpl.
  void Schedule(void (*function)(void*), void* db) override;

 private:
  const std::unique_ptr<Tile> tile_;
};

}  // namespace tiles
}  // namespace leveldb

#endif  // STORAGE_LEVELDB_TILES_ENV_H_
