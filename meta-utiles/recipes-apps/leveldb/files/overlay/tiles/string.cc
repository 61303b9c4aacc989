// SPDX-License-Identifier: MIT

#include "tiles/string.h"

#include <algorithm>

#include "util/logging.h"

namespace leveldb {
namespace tiles {

void String::Grow(size_t more) {
  // Enough for most keys at the first go.
  constexpr size_t kLeast = 64;
  const size_t needed = more > SIZE_MAX - size_ ? SIZE_MAX : size_ + more;
  const size_t capacity = Footprint(std::max({needed, capacity_ + capacity_ / 2, kLeast}));
  char* data = Allocate(capacity);

  if (capacity_ != 0) {
    std::memcpy(data, data_, size_);
    Free(tile_, data_, capacity_);
  }
  data_ = data;
  capacity_ = capacity;
  tile_ = CurrentId();
}

void AppendNumberTo(String* dst, uint64_t number) { dst->append(NumberToString(number)); }

void Wipe(std::string* text) {
  explicit_bzero(&(*text)[0], text->size());
  text->clear();
}

}  // namespace tiles
}  // namespace leveldb
