// SPDX-License-Identifier: MIT
// For a kernel without tiles, and run only when named.

#include <sys/mman.h>
#include <unistd.h>
#include <utile-policy.h>

#include "leveldb/tiles.h"
#include "support.h"

namespace {

// Uses a database in a child under this policy. Returns what it wrote to standard error.
std::string ErrorsUnder(const char* policy, int expected_status) {
  const Directory directory;
  const int errors = memfd_create("errors", 0);
  CHECK_OK(errors);
  CHECK_EQ(InChild([&] {
             CHECK_OK(dup2(errors, STDERR_FILENO));
             UsePolicy(policy);
             const DBPointer db = Open(directory);
             Fill(db.get(), 0, 300);
             Verify(db.get(), 0, 300);
             CHECK_EQ(TileOf(db.get()), 0);
             CHECK(leveldb::RestrictToThreads(db.get(), {gettid()}).IsNotSupportedError());
           }),
           expected_status);
  char text[1000];
  const ssize_t size = pread(errors, text, sizeof(text), 0);
  CHECK_OK(size);
  return std::string(text, size);
}

}  // namespace

TEST(no_policy_is_an_error) {
  const Directory directory;
  leveldb::DB* db = nullptr;
  CHECK_STATUS_HAS(leveldb::DB::Open(SmallOptions(), directory.path(), &db), "has no tiles");
  CHECK(db == nullptr);
  CHECK(leveldb::RepairDB(directory.path(), SmallOptions()).IsNotSupportedError());
}

TEST(warn) { CHECK(ErrorsUnder("warn", 0).find("tiles") != std::string::npos); }

TEST(refuse) { CHECK(ErrorsUnder("refuse", UTILE_POLICY_EXIT).find("tiles") != std::string::npos); }

TEST(off) { CHECK(ErrorsUnder("off", 0).empty()); }
