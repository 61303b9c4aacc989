// SPDX-License-Identifier: MIT
// Memory for keys and values. It comes from the tile of the call in progress, and from the
// ordinary heap outside any such call.
//
// Only bytes are in the tile, and not the objects that own them. So no destructor needs the tile,
// and any thread can evict a cached block, delete an iterator or close a database.

#ifndef STORAGE_LEVELDB_TILES_MEMORY_H_
#define STORAGE_LEVELDB_TILES_MEMORY_H_

#include <cstddef>
#include <new>
#include <utility>

namespace leveldb {
namespace tiles {

// The id of the tile of the calling thread's innermost call, or 0.
int CurrentId();

// What a block of `size` really takes, all of which may be used.
size_t Footprint(size_t size);

// Ends the process if memory has run out, as a failed `new` does elsewhere in LevelDB.
char* Allocate(size_t size);

// `tile` is what CurrentId() was at the allocation. It may be another database's, or gone.
void Free(int tile, void* block, size_t size);

// For `new Byte[n]` and `delete[]` within one call.
struct Byte {
  static void* operator new[](size_t size);
  // For a size that comes from a file, which may be damaged.
  static void* operator new[](size_t size, const std::nothrow_t& tag) noexcept;
  static void operator delete[](void* bytes);

  char value;
};

constexpr char kNoRoom[] = "no memory for a block of that size";

inline char* Chars(Byte* bytes) { return reinterpret_cast<char*>(bytes); }

// A member for objects that keep memory after the call that made them.
class Owner {
 public:
  void Free(void* block) const { tiles::Free(tile_, block, 0); }

  // For a `new Byte[n]`.
  void DeleteBytes(const char* bytes) const;

 private:
  const int tile_ = CurrentId();
};

// For a `new Byte[size]` on its way into a cache, which may then grow into what was kept for
// memtables. Returns what the block counts for, so that the cache keeps within its capacity.
size_t Admit(size_t size);

bool StackIsPrivate();

// A local variable that other threads in the same database use. They could not reach it on a
// private stack, so it is then in the tile.
template <typename T>
class Shared {
 public:
  template <typename... Args>
  explicit Shared(Args&&... args)
      : object_(new (StackIsPrivate() ? Allocate(sizeof(T)) : local_)
                    T(std::forward<Args>(args)...)) {}
  Shared(const Shared&) = delete;
  Shared& operator=(const Shared&) = delete;
  ~Shared() {
    object_->~T();
    if (static_cast<void*>(object_) != local_) Free(CurrentId(), object_, sizeof(T));
  }

  T& operator*() const { return *object_; }

 private:
  alignas(T) char local_[sizeof(T)];
  T* const object_;
};

}  // namespace tiles
}  // namespace leveldb

#endif  // STORAGE_LEVELDB_TILES_MEMORY_H_
