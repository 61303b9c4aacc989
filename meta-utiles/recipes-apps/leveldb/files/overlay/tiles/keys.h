// SPDX-License-Identifier: MIT
// The places where LevelDB's interfaces would put keys into a std::string.

#ifndef STORAGE_LEVELDB_TILES_KEYS_H_
#define STORAGE_LEVELDB_TILES_KEYS_H_

#include <string>

#include "leveldb/comparator.h"
#include "leveldb/filter_policy.h"
#include "tiles/string.h"

namespace leveldb {
namespace tiles {

// Shortening a key is optional. In a tile, only the bytewise order does it.
void FindShortestSeparator(const Comparator* comparator, String* start, const Slice& limit);
void FindShortSuccessor(const Comparator* comparator, String* key);

// The policy writes one filter to ordinary memory, which is then wiped.
void CreateFilter(const FilterPolicy* policy, const Slice* keys, int n, String* dst);

// Appends what InternalKey::DebugString() gives outside a tile.
void AppendDebugString(String* dst, const Slice& internal_key);

// In a tile, no key goes to a Logger, whose buffers would keep it.
inline bool HidesKeys() { return CurrentId() != 0; }
constexpr char kHiddenKey[] = "(hidden)";

}  // namespace tiles
}  // namespace leveldb

#endif  // STORAGE_LEVELDB_TILES_KEYS_H_
