# SPDX-License-Identifier: MIT
"""The logic of the layer's checks. It imports nothing of bitbake's, so that pytest can run it."""

# Bitbake imports these, and makes their code part of the signature of a task that calls them.
BBIMPORTS = ["boot", "bundle", "command", "kconfig", "machine", "production", "release"]
