// SPDX-License-Identifier: MIT
// As much of std::string as LevelDB uses on keys and blocks, with the bytes from Allocate().
// An allocator would not do: a std::basic_string keeps up to 15 bytes in the object itself.

#ifndef STORAGE_LEVELDB_TILES_STRING_H_
#define STORAGE_LEVELDB_TILES_STRING_H_

#include <cstdint>
#include <cstring>
#include <string>
#include <utility>

#include "leveldb/slice.h"
#include "tiles/memory.h"
#include "util/coding.h"

namespace leveldb {
namespace tiles {

class String {
 public:
  String() = default;
  String(const String& other) { assign(other.data_, other.size_); }
  String(String&& other) noexcept { swap(*this, other); }
  ~String() {
    if (capacity_ != 0) Free(tile_, data_, capacity_);
  }

  String& operator=(const String& other) {
    if (this != &other) assign(other.data_, other.size_);
    return *this;
  }
  String& operator=(String&& other) noexcept {
    swap(*this, other);
    return *this;
  }
  String& operator=(const Slice& bytes) {
    assign(bytes.data(), bytes.size());
    return *this;
  }

  friend void swap(String& a, String& b) noexcept {
    std::swap(a.data_, b.data_);
    std::swap(a.size_, b.size_);
    std::swap(a.capacity_, b.capacity_);
    std::swap(a.tile_, b.tile_);
  }

  operator Slice() const { return Slice(data_, size_); }

  // Not followed by a NUL.
  const char* data() const { return data_; }
  size_t size() const { return size_; }
  size_t capacity() const { return capacity_; }
  bool empty() const { return size_ == 0; }
  char& operator[](size_t index) { return data_[index]; }

  void clear() { size_ = 0; }

  // Added bytes have no particular value.
  void resize(size_t size) {
    if (size > size_) Reserve(size - size_);
    size_ = size;
  }

  // The bytes must not be this string's own.
  void append(const char* bytes, size_t size) {
    char* end = Reserve(size);
    size_ += size;
    std::memcpy(end, bytes, size);
  }
  void append(const Slice& bytes) { append(bytes.data(), bytes.size()); }
  void assign(const char* bytes, size_t size) {
    clear();
    append(bytes, size);
  }
  void push_back(char c) {
    *Reserve(1) = c;
    size_++;
  }

  // Returns the end, with room for `more` bytes after it.
  char* Reserve(size_t more) {
    if (more > capacity_ - size_) Grow(more);
    return data_ + size_;
  }

 private:
  void Grow(size_t more);

  char* data_ = const_cast<char*>("");
  size_t size_ = 0;
  size_t capacity_ = 0;
  int tile_ = 0;
};

// The counterparts of those in util/coding.h and util/logging.h.

inline void PutFixed32(String* dst, uint32_t value) {
  EncodeFixed32(dst->Reserve(sizeof(value)), value);
  dst->resize(dst->size() + sizeof(value));
}

inline void PutFixed64(String* dst, uint64_t value) {
  EncodeFixed64(dst->Reserve(sizeof(value)), value);
  dst->resize(dst->size() + sizeof(value));
}

inline void PutVarint32(String* dst, uint32_t value) {
  if (value < 128) return dst->push_back(static_cast<char>(value));
  const char* end = EncodeVarint32(dst->Reserve(5), value);
  dst->resize(end - dst->data());
}

inline void PutVarint64(String* dst, uint64_t value) {
  const char* end = EncodeVarint64(dst->Reserve(10), value);
  dst->resize(end - dst->data());
}

inline void PutLengthPrefixedSlice(String* dst, const Slice& value) {
  PutVarint32(dst, value.size());
  dst->append(value);
}

void AppendNumberTo(String* dst, uint64_t number);

// For a copy that had to be in ordinary memory. Leaves it empty.
void Wipe(std::string* text);

}  // namespace tiles
}  // namespace leveldb

#endif  // STORAGE_LEVELDB_TILES_STRING_H_
