/* SPDX-License-Identifier: MIT */
/*
 * This LevelDB keeps each database's contents in a tile, which a thread has unlocked only
 * during its calls. The property "leveldb.tile" is the tile's id, and is absent if the program's
 * policy has turned that off. This header is for both C and C++.
 */
#ifndef STORAGE_LEVELDB_INCLUDE_TILES_H_
#define STORAGE_LEVELDB_INCLUDE_TILES_H_

#include <stddef.h>
#include <sys/types.h>

#include "leveldb/c.h"
#include "leveldb/export.h"

#ifdef __cplusplus
#include <vector>

#include "leveldb/status.h"

namespace leveldb {

class DB;

// Lets only `threads`, which are values of gettid(), use the contents of `db`. The reads, writes
// and iterators of any other thread fail with an IOError. Any thread may still delete `db`.
//
// The first call must come from the thread that opened `db`. A later one replaces the list, and
// must come from a thread that is on it. Both wait for calls and compactions in progress.
LEVELDB_EXPORT Status RestrictToThreads(DB* db, const std::vector<pid_t>& threads);

}  // namespace leveldb

extern "C" {
#endif

/* As leveldb::RestrictToThreads(). */
LEVELDB_EXPORT void leveldb_restrict_to_threads(leveldb_t* db, const pid_t* threads,
                                                size_t num_threads, char** errptr);

#ifdef __cplusplus
}
#endif

#endif /* STORAGE_LEVELDB_INCLUDE_TILES_H_ */
