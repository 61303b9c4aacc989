# SPDX-License-Identifier: MIT
"""What utiles-harden.bbclass does, in a form that the lab can use too.

Build with the options in `flags`, give the installed tree to `install.install()` before its
programs are stripped, and ask `qa.check()` whether they are protected.
"""
