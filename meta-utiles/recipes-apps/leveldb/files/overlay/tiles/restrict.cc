// SPDX-License-Identifier: MIT

#include <cstdlib>
#include <string>

#include "leveldb/db.h"
#include "leveldb/tiles.h"
#include "tiles/open.h"
#include "tiles/tile.h"

namespace leveldb {

Status RestrictToThreads(DB* db, const std::vector<pid_t>& threads) {
  if (db == nullptr) return Status::InvalidArgument("no database to restrict");

  // Unlike a cast, the property also gets through an application's own wrapper of a DB.
  std::string id;
  tiles::Tile* tile = db->GetProperty(tiles::kTileProperty, &id)
                          ? tiles::Tile::Find(std::atoi(id.c_str()))
                          : nullptr;
  if (tile == nullptr) return Status::NotSupported("the database is in no tile");
  return tile->Restrict(threads);
}

}  // namespace leveldb
