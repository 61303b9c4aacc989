# SPDX-License-Identifier: MIT
"""utiles-bench: tiles and gates beside the other ways to hold a key."""

from ..component import Component
from . import _comparison_plot as plot
from . import _comparison_runs as runs
from . import _comparison_tables as tables


def _bench() -> str:
    debians, unpatched = runs.debians_openssl(), runs.unpatched_openssl()
    leaks = tables.parse(runs.run(["--raw", "leaks"], debians))
    costs = tables.parse(runs.run(["--raw", "signatures", "threads", "secrets"], debians))
    baselines = tables.parse(runs.run(["--raw", "--only", "openssl", "signatures"], unpatched))
    return "\n\n".join(
        [
            "Ways to hold a key, in guest instructions on raspi2b. See docs/performance.md.",
            tables.leaks(leaks),
            *tables.costs(costs, baselines),
            f"The plot is in {plot.draw(costs)}",
        ]
    )


COMPONENT = Component(
    paths=[runs.RECIPE],
    extras={"utiles-bench": runs.EVERYTHING},
    builds={runs.PACKAGE.title: runs.PACKAGE},
    bench=_bench,
    tidy=[runs.PACKAGE],
)
