# SPDX-License-Identifier: MIT
"""Runs QEMU again each time that its guest resets, until this program is terminated.

QEMU could reset by itself, but would then take minutes over the kernel's clearing of memory,
because it checks each store against all the code that it translated in the boot before.
"""

import signal
import subprocess
import sys


def main() -> int:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    while True:
        with subprocess.Popen(sys.argv[1:], close_fds=False) as qemu:
            try:
                if status := qemu.wait():
                    return status
            finally:
                qemu.terminate()


if __name__ == "__main__":
    sys.exit(main())
