# SPDX-License-Identifier: MIT
"""libutile-policy, the parser of policies."""

from dataclasses import replace

from .. import layout
from ..component import Component
from ..meson import Meson

PROJECT = layout.CORE / "libutile-policy/libutile-policy"

LIBRARY = Meson("libutile-policy", PROJECT, also=[layout.UAPI / "linux/utile.h"])
NATIVE = replace(LIBRARY, name="libutile-policy-native", native=True)

COMPONENT = Component(paths=[PROJECT.parent], guest=[LIBRARY], tidy=[LIBRARY])
