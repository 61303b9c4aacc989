// SPDX-License-Identifier: MIT

#include "tiles/memory.h"

#include <utile.h>

#include <cstdint>
#include <cstring>

#include "tiles/tile.h"

namespace leveldb {
namespace tiles {

namespace {

// In a tile, an array of Byte follows its size.
constexpr size_t kBytesHeader = 8;

size_t WithHeader(size_t size) {
  return size > SIZE_MAX - kBytesHeader ? SIZE_MAX : size + kBytesHeader;
}

char* AfterHeader(char* block, size_t size) {
  size = WithHeader(size);
  std::memcpy(block, &size, sizeof(size));
  return block + kBytesHeader;
}

}  // namespace

int CurrentId() {
  const Tile* tile = Tile::Current();
  return tile != nullptr ? tile->id() : 0;
}

bool StackIsPrivate() { return utile_get_stack() != 0; }

size_t Footprint(size_t size) { return Spares::RoundUp(size); }

size_t Admit(size_t size) {
  Tile* tile = Tile::Current();
  if (tile == nullptr) return size;
  tile->ReleaseStockpile();
  return Footprint(WithHeader(size));
}

char* Allocate(size_t size) {
  Tile* tile = Tile::Current();
  if (tile == nullptr) return new char[size];
  char* block = tile->Allocate(size);
  if (block == nullptr) tile->AbortForLackOf(size);
  return block;
}

void Free(int tile, void* block, size_t size) {
  Tile* current = Tile::Current();
  if (current != nullptr && current->id() == tile) {
    current->Free(block, size);
  } else if (tile == 0) {
    delete[] static_cast<char*>(block);
  } else {
    Tile::FreeFromOutside(tile, block);
  }
}

void* Byte::operator new[](size_t size) {
  if (Tile::Current() == nullptr) return new char[size];
  return AfterHeader(Allocate(WithHeader(size)), size);
}

void* Byte::operator new[](size_t size, const std::nothrow_t& tag) noexcept {
  Tile* tile = Tile::Current();
  if (tile == nullptr) return new (tag) char[size];
  char* block = tile->Allocate(WithHeader(size));
  return block != nullptr ? AfterHeader(block, size) : nullptr;
}

void Byte::operator delete[](void* bytes) { Owner().DeleteBytes(static_cast<char*>(bytes)); }

void Owner::DeleteBytes(const char* bytes) const {
  if (tile_ == 0 || bytes == nullptr) {
    delete[] bytes;
    return;
  }
  char* block = const_cast<char*>(bytes) - kBytesHeader;
  size_t size = 0;
  if (tile_ == CurrentId()) std::memcpy(&size, block, sizeof(size));
  tiles::Free(tile_, block, size);
}

}  // namespace tiles
}  // namespace leveldb
