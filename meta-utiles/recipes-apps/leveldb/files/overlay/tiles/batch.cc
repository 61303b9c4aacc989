// SPDX-License-Identifier: MIT

#include "tiles/batch.h"

#include "db/dbformat.h"
#include "db/write_batch_internal.h"

namespace leveldb {
namespace tiles {

// A tag and two lengths.
constexpr size_t kRecordOverhead = 11;

Batch::Batch(WriteBatch* batch) : contents_(WriteBatchInternal::Contents(batch)) {}

void Batch::Own() {
  if (contents_.data() == own_.data()) return;
  own_ = contents_;
  contents_ = own_;
}

void Batch::Add(int records, size_t bytes) {
  const int count = Count() + records;
  Own();
  own_.Reserve(kHeader + bytes);
  if (own_.empty()) own_.resize(kHeader);
  EncodeFixed32(&own_[kCountAt], count);
}

void Batch::Put(const Slice& key, const Slice& value) {
  Add(1, kRecordOverhead + key.size() + value.size());
  own_.push_back(static_cast<char>(kTypeValue));
  PutLengthPrefixedSlice(&own_, key);
  PutLengthPrefixedSlice(&own_, value);
  contents_ = own_;
}

void Batch::Delete(const Slice& key) {
  Add(1, kRecordOverhead + key.size());
  own_.push_back(static_cast<char>(kTypeDeletion));
  PutLengthPrefixedSlice(&own_, key);
  contents_ = own_;
}

void Batch::Clear() {
  own_.clear();
  contents_ = own_;
}

void Batch::Append(const Batch& source) {
  Slice records = source.contents_;
  records.remove_prefix(kHeader);
  Add(source.Count(), records.size());
  own_.append(records);
  contents_ = own_;
}

}  // namespace tiles
}  // namespace leveldb
