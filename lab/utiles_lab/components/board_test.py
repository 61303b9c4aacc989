# SPDX-License-Identifier: MIT
"""utiles-board-test, the one command for a real board."""

from pathlib import Path

from utiles_lab import cache, layout, trees
from utiles_lab.component import Component
from utiles_lab.trees import File

_NAME = "utiles-board-test"
_RECIPE = layout.LAYER / "recipes-test" / _NAME


class _Script:
    def install(self) -> Path:
        script = File.read(_RECIPE / "files" / _NAME)
        return cache.result(
            _NAME, cache.key(script), lambda into: trees.write(into / "usr/bin" / _NAME, script)
        )


COMPONENT = Component(paths=[_RECIPE], extras={_NAME: [_Script()]})
