# SPDX-License-Identifier: MIT
"""What the tests and the benchmark share: real servers, and what a device sends."""
