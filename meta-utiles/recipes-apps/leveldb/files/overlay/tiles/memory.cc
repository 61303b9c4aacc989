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

}  // namespace

int CurrentId() {
  const Tile* tile = Tile::Current();
  return tile != nullptr ? tile->id() : 0;
}

bool StackIsPrivate() { return utile_get_stack() != 0; }

size_t Footprint(size_t size) { return Spares::RoundUp(size); }

size_t Charge(size_t size) {
  return Tile::Current() != nullptr ? Footprint(size + kBytesHeader) : size;
}

char* Allocate(size_t size) {
  Tile* tile = Tile::Current();
  return tile != nullptr ? tile->Allocate(size) : new char[size];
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
  Tile* tile = Tile::Current();
  if (tile == nullptr) return new char[size];

  // The size may come from a damaged file.
  size = size > SIZE_MAX - kBytesHeader ? SIZE_MAX : size + kBytesHeader;
  char* block = tile->Allocate(size);
  std::memcpy(block, &size, sizeof(size));
  return block + kBytesHeader;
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
