// SPDX-License-Identifier: MIT

#ifndef STORAGE_LEVELDB_TILES_ITERATOR_H_
#define STORAGE_LEVELDB_TILES_ITERATOR_H_

#include "leveldb/iterator.h"
#include "tiles/tile.h"

namespace leveldb {
namespace tiles {

// Returns an iterator that moves `inner` inside `tile`, and owns it. The caller reads a copy of
// the current entry, which the next move or the destructor wipes.
Iterator* NewCopyingIterator(Tile* tile, Iterator* inner);

}  // namespace tiles
}  // namespace leveldb

#endif  // STORAGE_LEVELDB_TILES_ITERATOR_H_
