# SPDX-License-Identifier: MIT
"""Runs every installed suite with ptest-runner."""

from oeqa.core.decorator.depends import OETestDepends
from oeqa.runtime.case import OERuntimeTestCase
from oeqa.runtime.cases import ptest


class UtilesPtestTest(OERuntimeTestCase):
    @OETestDepends(["ssh.SSHTest.test_ssh"])
    def test_every_suite_passes(self) -> None:
        # That class's own cases skip unless the whole distro builds ptests.
        ptest.PtestRunnerTest.do_ptestrunner(self)

        packages = [name for name in self.tc.image_packages if name.endswith("-ptest")]
        self.assertTrue(packages, "the image has no suite; build it with ci/kas/ptest.yml")
        self.assertCountEqual(
            self.tc.extraresults["ptestresult.sections"],
            [name.removesuffix("-ptest") for name in packages],
            "the suites that ran to their end are not those that are installed",
        )
