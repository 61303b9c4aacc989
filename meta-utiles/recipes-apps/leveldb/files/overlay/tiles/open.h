// SPDX-License-Identifier: MIT
// The hooks in DB::Open() and RepairDB(), which call themselves again inside a new tile.

#ifndef STORAGE_LEVELDB_TILES_OPEN_H_
#define STORAGE_LEVELDB_TILES_OPEN_H_

#include <functional>
#include <string>

#include "leveldb/options.h"
#include "leveldb/status.h"

namespace leveldb {

class DBImpl;

namespace tiles {

constexpr char kTileProperty[] = "leveldb.tile";

// False if the program's policy wants no tiles, or if InNewTile() has passed these options.
bool NeedsTile(const Options& options);

// Calls `again` in a new tile, which lasts for as long as that call and any database it opens.
Status InNewTile(const Options& options, const std::string& dbname,
                 const std::function<Status(const Options&)>& again);

DBImpl* NewDBImpl(const Options& options, const std::string& dbname);

}  // namespace tiles
}  // namespace leveldb

#endif  // STORAGE_LEVELDB_TILES_OPEN_H_
