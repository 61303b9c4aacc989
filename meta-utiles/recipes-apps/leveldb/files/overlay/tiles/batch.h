// SPDX-License-Identifier: MIT
// A batch inside a database. A WriteBatch is a std::string, which cannot be in a tile.

#ifndef STORAGE_LEVELDB_TILES_BATCH_H_
#define STORAGE_LEVELDB_TILES_BATCH_H_

#include <cstdint>

#include "leveldb/slice.h"
#include "leveldb/write_batch.h"
#include "tiles/string.h"

namespace leveldb {
namespace tiles {

// The format is that of a WriteBatch, and so are the meanings of the methods.
class Batch {
 public:
  Batch() = default;

  // Uses the caller's bytes where they are.
  explicit Batch(WriteBatch* batch);

  // Takes a copy of such bytes. Another thread might not be able to read the caller's memory.
  void Own();

  void Put(const Slice& key, const Slice& value);
  void Delete(const Slice& key);
  void Clear();
  void Append(const Batch& source);

  // Uses these bytes where they are.
  void SetContents(const Slice& contents) { contents_ = contents; }
  Slice Contents() const { return contents_; }

  int Count() const { return contents_.empty() ? 0 : DecodeFixed32(contents_.data() + kCountAt); }
  uint64_t Sequence() const { return DecodeFixed64(contents_.data()); }
  void SetSequence(uint64_t number) { EncodeFixed64(const_cast<char*>(contents_.data()), number); }

 private:
  static constexpr size_t kCountAt = 8;
  static constexpr size_t kHeader = 12;

  // Counts `records` more, whose bytes are to be appended to `own_`.
  void Add(int records, size_t bytes);

  Slice contents_;
  String own_;
};

}  // namespace tiles
}  // namespace leveldb

#endif  // STORAGE_LEVELDB_TILES_BATCH_H_
