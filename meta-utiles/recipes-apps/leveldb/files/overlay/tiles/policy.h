// SPDX-License-Identifier: MIT

#ifndef STORAGE_LEVELDB_TILES_POLICY_H_
#define STORAGE_LEVELDB_TILES_POLICY_H_

namespace leveldb {
namespace tiles {

// Applies the program's policy. Only a policy that says so turns tiles off.
bool PolicyWantsTiles();

}  // namespace tiles
}  // namespace leveldb

#endif  // STORAGE_LEVELDB_TILES_POLICY_H_
