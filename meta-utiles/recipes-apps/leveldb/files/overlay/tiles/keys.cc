// SPDX-License-Identifier: MIT

#include "tiles/keys.h"

#include <algorithm>

#include "db/dbformat.h"

namespace leveldb {
namespace tiles {

namespace {

constexpr size_t kTagSize = 8;
constexpr uint8_t kLastByte = 0xff;

bool IsInternalBytewise(const Comparator* comparator) {
  // There is no RTTI, and the name is reserved.
  return Slice(comparator->Name()) == "leveldb.InternalKeyComparator" &&
         static_cast<const InternalKeyComparator*>(comparator)->user_comparator() ==
             BytewiseComparator();
}

uint8_t ByteAt(const Slice& key, size_t index) { return static_cast<uint8_t>(key[index]); }

// Raises this byte and ends the user key after it, unless that would save nothing.
void CutAt(String* key, size_t index) {
  if (index + 1 + kTagSize >= key->size()) return;
  (*key)[index]++;
  key->resize(index + 1);
  PutFixed64(key, (kMaxSequenceNumber << 8) | kValueTypeForSeek);
}

void AppendEscaped(String* dst, const Slice& bytes) {
  constexpr char kDigits[] = "0123456789abcdef";

  for (size_t i = 0; i < bytes.size(); i++) {
    const uint8_t byte = ByteAt(bytes, i);
    if (byte >= ' ' && byte <= '~') {
      dst->push_back(bytes[i]);
    } else {
      dst->append("\\x");
      dst->push_back(kDigits[byte / 16]);
      dst->push_back(kDigits[byte % 16]);
    }
  }
}

}  // namespace

void FindShortestSeparator(const Comparator* comparator, String* start, const Slice& limit) {
  if (!HidesKeys()) {
    std::string copy(start->data(), start->size());
    comparator->FindShortestSeparator(&copy, limit);
    *start = copy;
  } else if (IsInternalBytewise(comparator)) {
    const size_t length = std::min(start->size(), limit.size()) - kTagSize;
    size_t i = 0;
    while (i < length && (*start)[i] == limit[i]) i++;
    if (i < length && ByteAt(*start, i) + 1 < ByteAt(limit, i)) CutAt(start, i);
  }
}

void FindShortSuccessor(const Comparator* comparator, String* key) {
  if (!HidesKeys()) {
    std::string copy(key->data(), key->size());
    comparator->FindShortSuccessor(&copy);
    *key = copy;
  } else if (IsInternalBytewise(comparator)) {
    size_t i = 0;
    while (i + kTagSize < key->size() && ByteAt(*key, i) == kLastByte) i++;
    CutAt(key, i);
  }
}

void CreateFilter(const FilterPolicy* policy, const Slice* keys, int n, String* dst) {
  // A string that has to grow leaves its old bytes behind. Few filters are larger than the keys.
  size_t room = 64;
  for (int i = 0; i < n; i++) room += keys[i].size();
  std::string filter;
  filter.reserve(room);

  policy->CreateFilter(keys, n, &filter);
  dst->append(filter);
  Wipe(&filter);
}

void AppendDebugString(String* dst, const Slice& internal_key) {
  ParsedInternalKey parsed;
  if (!ParseInternalKey(internal_key, &parsed)) {
    dst->append("(bad)");
    AppendEscaped(dst, internal_key);
    return;
  }
  dst->push_back('\'');
  AppendEscaped(dst, parsed.user_key);
  dst->append("' @ ");
  AppendNumberTo(dst, parsed.sequence);
  dst->append(" : ");
  AppendNumberTo(dst, parsed.type);
}

}  // namespace tiles
}  // namespace leveldb
