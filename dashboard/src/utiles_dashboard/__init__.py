# SPDX-License-Identifier: MIT
"""The fleet dashboard of µTiles."""
