// SPDX-License-Identifier: MIT

#include "tiles/iterator.h"

#include <string>

#include "tiles/string.h"

namespace leveldb {
namespace tiles {

namespace {

// Over what was there, so that there is little left to wipe.
void Replace(std::string* copy, const Slice& bytes) {
  if (bytes.size() > copy->capacity()) {
    Wipe(copy);
  } else if (bytes.size() < copy->size()) {
    explicit_bzero(&(*copy)[bytes.size()], copy->size() - bytes.size());
  }
  copy->assign(bytes.data(), bytes.size());
}

class CopyingIterator final : public Iterator {
 public:
  CopyingIterator(Tile* tile, Iterator* inner) : tile_(tile), inner_(inner) {}

  ~CopyingIterator() override {
    Invalidate();
    // Freeing is quicker from inside, but does not depend on it.
    if (!tile_->Run([this] { delete inner_; }).ok()) delete inner_;
  }

  bool Valid() const override { return valid_; }
  Slice key() const override { return key_; }
  Slice value() const override { return value_; }
  Status status() const override { return entry_.ok() ? inner_->status() : entry_; }

  void SeekToFirst() override {
    Move([this] { inner_->SeekToFirst(); });
  }
  void SeekToLast() override {
    Move([this] { inner_->SeekToLast(); });
  }
  void Seek(const Slice& target) override {
    Move([this, &target] { inner_->Seek(target); });
  }
  void Next() override {
    Move([this] { inner_->Next(); });
  }
  void Prev() override {
    Move([this] { inner_->Prev(); });
  }

 private:
  template <typename Fn>
  void Move(const Fn& move) {
    valid_ = false;
    entry_ = tile_->Run([this, &move] {
      move();
      valid_ = inner_->Valid();
      if (valid_) {
        Replace(&key_, inner_->key());
        Replace(&value_, inner_->value());
      }
    });
    if (!valid_) Invalidate();
  }

  void Invalidate() {
    Wipe(&key_);
    Wipe(&value_);
  }

  Tile* const tile_;
  Iterator* const inner_;
  Status entry_;  // Whether the last move got into the tile.
  bool valid_ = false;
  std::string key_;
  std::string value_;
};

}  // namespace

Iterator* NewCopyingIterator(Tile* tile, Iterator* inner) {
  return new CopyingIterator(tile, inner);
}

}  // namespace tiles
}  // namespace leveldb
