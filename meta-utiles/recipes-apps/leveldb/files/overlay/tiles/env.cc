// SPDX-License-Identifier: MIT

#include "tiles/env.h"

#include "tiles/database.h"
#include "tiles/string.h"

namespace leveldb {
namespace tiles {

namespace {

// The default Env's files write straight through during a call in a tile. Their own buffer stays
// in ordinary memory, since an Env that wraps them may use them from any thread.
//
// LevelDB flushes before a call ends, so the destructor finds nothing that needs the tile.
class BufferedFile final : public WritableFile {
 public:
  explicit BufferedFile(WritableFile* file) : file_(file) {}
  ~BufferedFile() override { Drain(); }

  Status Append(const Slice& data) override {
    if (data.size() > kCapacity - buffer_.size()) {
      Status status = Drain();
      if (!status.ok()) return status;
      if (data.size() > kCapacity) return file_->Append(data);
    }
    buffer_.append(data);
    return Status::OK();
  }

  Status Flush() override {
    Status status = Drain();
    return status.ok() ? file_->Flush() : std::move(status);
  }

  Status Sync() override {
    Status status = Drain();
    return status.ok() ? file_->Sync() : std::move(status);
  }

  Status Close() override {
    const Status drained = Drain();
    const Status closed = file_->Close();
    return drained.ok() ? closed : drained;
  }

 private:
  static constexpr size_t kCapacity = 65536;

  Status Drain() {
    const Slice pending = buffer_;
    buffer_.clear();
    return pending.empty() ? Status::OK() : file_->Append(pending);
  }

  const std::unique_ptr<WritableFile> file_;
  String buffer_;
};

Status AddBuffer(const Status& opened, WritableFile** file) {
  if (opened.ok()) *file = new BufferedFile(*file);
  return opened;
}

}  // namespace

Status TileEnv::NewWritableFile(const std::string& name, WritableFile** result) {
  return AddBuffer(target()->NewWritableFile(name, result), result);
}

Status TileEnv::NewAppendableFile(const std::string& name, WritableFile** result) {
  return AddBuffer(target()->NewAppendableFile(name, result), result);
}

void TileEnv::Schedule(void (*function)(void*), void* db) {
  tile_->Schedule(
      target(), [function, db] { function(db); },
      [db](const Status& why) { Database::FailBackgroundWork(static_cast<DBImpl*>(db), why); });
}

}  // namespace tiles
}  // namespace leveldb
