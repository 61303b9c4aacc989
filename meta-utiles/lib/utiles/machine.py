# SPDX-License-Identifier: MIT
"""Which machines have memory domains."""

SUPPORTED = ("raspberrypi2", "raspberrypi3", "raspberrypi0-2w", "raspberrypi-cm3", "qemuarm")

# They cannot do without LPAE: the Pi 4's PCIe window lies above 4 GB.
LPAE_OVERRIDES = ("raspberrypi4", "raspberrypi-armv7")
BEFORE_ARMV7_OVERRIDES = ("armv4", "armv5", "armv6")


def obstacle(tune_arch: str, machine_overrides: str) -> str:
    """Say why a machine cannot have tiles, or return "" if it can."""
    overrides = set(machine_overrides.split(":"))
    if tune_arch.startswith("aarch64"):
        cause = "it is 64-bit, and only 32-bit ARM has memory domains"
    elif tune_arch not in ("arm", "armeb"):
        cause = f"its architecture is {tune_arch}, and only 32-bit ARM has memory domains"
    elif overrides.intersection(LPAE_OVERRIDES):
        cause = "its kernel needs LPAE, and LPAE page tables have no memory domains"
    elif overrides.intersection(BEFORE_ARMV7_OVERRIDES):
        cause = "it is tuned for a CPU older than ARMv7"
    else:
        return ""
    return f"{cause}. The supported machines are {', '.join(SUPPORTED)}."
