# SPDX-License-Identifier: MIT
"""Devices and a dashboard together, for the demo, the tests and the benchmark."""
