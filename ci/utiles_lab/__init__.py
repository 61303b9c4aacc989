# SPDX-License-Identifier: MIT
"""The lab: cross-builds the kernel and libutile, and boots them in QEMU."""
