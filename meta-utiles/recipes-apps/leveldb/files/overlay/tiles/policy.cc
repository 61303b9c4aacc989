// SPDX-License-Identifier: MIT

#include "tiles/policy.h"

#include <utile-policy.h>
#include <utile.h>

#include <climits>
#include <cstdlib>

namespace leveldb {
namespace tiles {

namespace {

// utile_policy_apply() gives the same answer for no policy as for one that does without tiles.
bool PolicyOptsOut() {
  char program[PATH_MAX];
  char error[UTILE_POLICY_ERROR_MAX];
  utile_policy* policy = nullptr;

  if (realpath("/proc/self/exe", program) == nullptr) return false;
  const char* file = secure_getenv(UTILE_POLICY_VARIABLE);
  if (utile_policy_load(nullptr, program, file, 0, &policy, error) <= 0) return false;

  const bool off = utile_policy_value(policy, UTILE_POLICY_MODE) == UTILE_MODE_OFF;
  const bool warn = utile_policy_value(policy, UTILE_POLICY_UNSUPPORTED) == UTILE_UNSUPPORTED_WARN;
  utile_policy_free(policy);
  return off || (warn && !utile_supported());
}

}  // namespace

bool PolicyWantsTiles() {
  static const bool wants = utile_policy_apply() != nullptr || !PolicyOptsOut();
  return wants;
}

}  // namespace tiles
}  // namespace leveldb
