// SPDX-License-Identifier: MIT

#include "tiles/tile.h"

#include <sys/auxv.h>
#include <unistd.h>
#include <utile.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>

#include "util/mutexlock.h"
#include "util/no_destructor.h"

// Clears the registers that a call may change, and the stack below the caller's frame.
extern "C" __attribute__((visibility("hidden"))) void leveldb_tiles_wipe(unsigned long hwcap);

namespace leveldb {
namespace tiles {

namespace {

constexpr unsigned kUse = UTILE_READ | UTILE_WRITE | UTILE_ALLOC;
constexpr unsigned kOwn = kUse | UTILE_OWN;

std::atomic<unsigned long> hwcap;

struct Registry {
  port::Mutex mutex;
  std::map<int, Tile*> tiles;
};

Registry* OpenTiles() {
  static NoDestructor<Registry> registry;
  return registry.get();
}

// "leveldb:" and as much of the last part of the path as a tile's name can hold.
std::string NameFor(const std::string& dbname) {
  const std::string path = dbname.substr(0, dbname.find_last_not_of('/') + 1);
  std::string name = "leveldb:";
  for (char c : path.substr(path.rfind('/') + 1, UTILE_NAME_MAX - 1 - name.size())) {
    name += (c >= ' ' && c <= '~') ? c : '?';
  }
  return name;
}

bool HasRights(int id) {
  const int rights = utile_get(id);
  return rights > 0 && (rights & kUse) == kUse;
}

// Returns 0 or an error number. A thread that has ended in the meantime is no error.
int GiveOnlyTo(int id, const std::vector<pid_t>& threads) {
  const utile_cap all = {id, kOwn};
  const utile_cap use = {id, kUse};

  MutexLock no_frees_from_outside(&OpenTiles()->mutex);
  if (utile_revoke_caps(&all, 1, UTILE_OTHER_THREADS) < 0) return errno;
  int error = 0;
  for (pid_t thread : threads) {
    if (utile_transfer_caps(&use, 1, thread) < 0 && errno != ESRCH) error = errno;
  }
  return error;
}

}  // namespace

__thread const Tile::Call* Tile::innermost_ __attribute__((tls_model("initial-exec")));

Tile::Tile(int id, std::string dbname, size_t memtable_size)
    : id_(id), process_(getpid()), dbname_(std::move(dbname)), stockpile_(memtable_size) {
  MutexLock lock(&OpenTiles()->mutex);
  OpenTiles()->tiles[id_] = this;
}

Status Tile::Create(const std::string& dbname, size_t memtable_size,
                    std::unique_ptr<Tile>* result) {
  hwcap = getauxval(AT_HWCAP);

  const utile_cap all = {utile_create_named(NameFor(dbname).c_str()), kOwn};
  if (all.id < 0 || utile_lock(all.id) < 0 || utile_view_add(UTILE_PROCESS, &all, 1) < 0) {
    const int error = errno;
    if (all.id > 0) utile_kill(all.id);
    return Status::IOError(dbname + ": cannot create a tile",
                           error == EPERM ? "the process is traced, or the thread uses io_uring"
                                          : std::strerror(error));
  }
  result->reset(new Tile(all.id, dbname, memtable_size));
  return Status::OK();
}

Tile* Tile::Find(int id) {
  MutexLock lock(&OpenTiles()->mutex);
  const auto found = OpenTiles()->tiles.find(id);
  return found != OpenTiles()->tiles.end() ? found->second : nullptr;
}

void Tile::Retire() {
  MutexLock lock(&OpenTiles()->mutex);
  OpenTiles()->tiles.erase(id_);
}

Tile::~Tile() {
  Retire();
  if (getpid() != process_) {
    // A forked child has neither the tile nor the threads.
    static_cast<void>(worker_.release());  // NOLINT(bugprone-unused-return-value)
    return;
  }
  gate_.Close();
  const int id = id_;
  if (worker_ != nullptr) {
    worker_->Run([id] { utile_kill(id); });
  } else {
    utile_kill(id);
  }
}

bool Tile::IsEntered() const {
  const Call* call = innermost_;
  while (call != nullptr && call->tile != this) call = call->outer;
  return call != nullptr;
}

inline Status Tile::Bracket(Function function, const void* arg, Stack stack) {
  const int entered = utile_enter(id_);
  if (entered < 0) return Failure(errno);

  const Call call = {this, innermost_};
  int error = 0;
  innermost_ = &call;
  if (stack == Stack::kWiped) {
    function(const_cast<void*>(arg));
    leveldb_tiles_wipe(hwcap.load(std::memory_order_relaxed));
  } else if (utile_call(function, const_cast<void*>(arg), 0, nullptr) < 0) {
    error = errno;
  }
  innermost_ = call.outer;
  utile_leave(id_, entered);
  if (error == 0) return Status::OK();
  return Status::IOError(dbname_ + ": no private stack", std::strerror(error));
}

Status Tile::Enter(Function function, const void* arg, Stack stack) {
  const bool nested = IsEntered();
  if (!nested) gate_.Enter();
  Status status = Bracket(function, arg, stack);
  if (!nested) gate_.Leave();
  return status;
}

Status Tile::Failure(int error) const {
  if (getpid() != process_) return Status::IOError(dbname_, "opened before a fork");
  if (!HasRights(id_)) return Status::IOError(dbname_, "restricted to other threads");
  return Status::IOError(dbname_ + ": cannot unlock the tile", std::strerror(error));
}

void Tile::Schedule(Env* env, const std::function<void()>& job,
                    const std::function<void(const Status&)>& failed) {
  using Task = std::function<void()>;

  gate_.Admit();
  Task task = [this, job, failed] {
    const Status status = Bracket(&Invoke<Task>, &job, Stack::kPrivate);
    if (!status.ok()) failed(status);
    gate_.Leave();
  };
  if (worker_ != nullptr) {
    worker_->Post(std::move(task));
  } else {
    env->Schedule([](void* arg) { (*std::unique_ptr<Task>(static_cast<Task*>(arg)))(); },
                  new Task(std::move(task)));
  }
}

Status Tile::Restrict(const std::vector<pid_t>& threads) {
  if (getpid() != process_) return Failure(ENOENT);
  if (IsEntered()) return Status::InvalidArgument(dbname_, "cannot be restricted in a callback");
  if (threads.empty()) return Status::InvalidArgument(dbname_, "the list of threads is empty");
  for (pid_t thread : threads) {
    if (thread <= 0 || (tgkill(process_, thread, 0) < 0 && errno == ESRCH)) {
      return Status::InvalidArgument(dbname_,
                                     std::to_string(thread) + " is no thread of this process");
    }
  }
  gate_.Close();
  Status status = SetThreads(threads);
  gate_.Open();
  return status;
}

Status Tile::SetThreads(const std::vector<pid_t>& threads) {
  if (!HasRights(id_)) return Failure(EPERM);

  // Only the opener has rights of its own, rather than through a view, and so can pass them on.
  if (worker_ == nullptr) worker_ = Worker::Start({id_, kOwn});
  if (worker_ == nullptr) {
    if (errno != EPERM) return Status::IOError(dbname_ + ": no thread", std::strerror(errno));
    return Status::InvalidArgument(dbname_, "only the thread that opened it can first restrict it");
  }

  const int id = id_;
  const auto error = std::make_shared<int>();
  worker_->Run([id, threads, error] { *error = GiveOnlyTo(id, threads); });
  if (*error == 0) return Status::OK();
  return Status::IOError(dbname_ + ": cannot change the threads' rights", std::strerror(*error));
}

char* Tile::AllocateNew(size_t size) {
  if (has_orphans_.load(std::memory_order_relaxed)) {
    MutexLock lock(&OpenTiles()->mutex);
    for (void* orphan : orphans_) utile_free(id_, orphan);
    orphans_.clear();
    has_orphans_ = false;
  }

  size = Spares::RoundUp(size);
  void* block = size == Stockpile::kBlockSize ? stockpile_.Take() : nullptr;
  if (block == nullptr) block = utile_malloc(id_, size);
  if (block == nullptr && ReleaseStockpile()) block = utile_malloc(id_, size);
  return static_cast<char*>(block);
}

void Tile::FreeOld(char* block, size_t size) {
  // A memtable does not know the sizes of its blocks.
  const bool wanted = size == 0 && utile_usable_size(id_, block) == Stockpile::kBlockSize;
  if (!wanted || !stockpile_.Put(block)) utile_free(id_, block);
}

bool Tile::ReleaseStockpile() {
  bool released = false;
  while (char* block = stockpile_.Take()) {
    utile_free(id_, block);
    released = true;
  }
  return released;
}

void Tile::AbortForLackOf(size_t size) const {
  std::fprintf(stderr,
               "leveldb: %s: cannot allocate %zu bytes in its tile: %s "
               "(see the limits in /proc/sys/kernel/utile)\n",
               dbname_.c_str(), size, std::strerror(errno));
  std::abort();
}

void Tile::FreeFromOutside(int id, void* block) {
  MutexLock lock(&OpenTiles()->mutex);
  const auto found = OpenTiles()->tiles.find(id);
  if (found == OpenTiles()->tiles.end()) return;

  if (HasRights(id)) {
    utile_free(id, block);
  } else {
    found->second->orphans_.push_back(block);
    found->second->has_orphans_ = true;
  }
}

}  // namespace tiles
}  // namespace leveldb
