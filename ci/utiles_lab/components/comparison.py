# SPDX-License-Identifier: MIT
"""utiles-bench: tiles and gates beside the other ways to hold a key."""

from ..component import Component
from . import _comparison_runs as runs

COMPONENT = Component(
    paths=[runs.RECIPE],
    extras={"utiles-bench": runs.EVERYTHING},
    builds={runs.PACKAGE.title: runs.PACKAGE},
    tidy=[runs.PACKAGE],
)
