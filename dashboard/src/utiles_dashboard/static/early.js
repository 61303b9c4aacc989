// SPDX-License-Identifier: MIT
// Runs before the first paint, so that a page never flashes in the other theme.
try {
  document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "";
} catch {
  // Storage is blocked. The system's theme applies.
}

// The server writes times in this zone.
document.cookie = [
  `zone=${encodeURIComponent(Intl.DateTimeFormat().resolvedOptions().timeZone)}`,
  "path=/; max-age=31536000; samesite=lax",
].join("; ");
