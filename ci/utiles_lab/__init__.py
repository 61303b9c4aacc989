

import sys

from .layout import LAYER

# Components harden their programs with the layer's own Python, as bitbake does.
sys.path.append(str(LAYER / "lib"))
