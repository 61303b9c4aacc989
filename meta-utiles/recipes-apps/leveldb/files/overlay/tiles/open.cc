// SPDX-License-Identifier: MIT

#include "tiles/open.h"

#include <utile.h>

#include "tiles/database.h"
#include "tiles/env.h"
#include "tiles/policy.h"

namespace leveldb {
namespace tiles {

namespace {

thread_local TileEnv* opening;

bool IsOpening(const Options& options) { return opening != nullptr && options.env == opening; }

}  // namespace

bool NeedsTile(const Options& options) { return !IsOpening(options) && PolicyWantsTiles(); }

Status InNewTile(const Options& options, const std::string& dbname,
                 const std::function<Status(const Options&)>& again) {
  if (!utile_supported()) {
    return Status::NotSupported(dbname,
                                "the kernel has no tiles; to do without them, give this program a "
                                "policy with \"unsupported = warn\"");
  }
  std::unique_ptr<Tile> tile;
  Status result = Tile::Create(dbname, options.write_buffer_size, &tile);
  if (!result.ok()) return result;

  const auto env = std::make_shared<TileEnv>(options.env, std::move(tile));
  Options inside = options;
  inside.env = env.get();

  TileEnv* const outer = opening;
  opening = env.get();
  const Status entry = env->tile()->RunPrivately([&] { result = again(inside); });
  opening = outer;
  return entry.ok() ? result : entry;
}

DBImpl* NewDBImpl(const Options& options, const std::string& dbname) {
  if (IsOpening(options)) return new Database(opening, options, dbname);
  return new DBImpl(options, dbname);
}

}  // namespace tiles
}  // namespace leveldb
