# SPDX-License-Identifier: MIT
"""The dashboard's benchmark. docs/dashboard.md describes it."""
