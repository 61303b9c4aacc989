# nooelint: oelint.var.suggestedvar
# SPDX-License-Identifier: MIT

SUMMARY = "A locked-down device with tiles"
DESCRIPTION = "Serves HTTPS with its keys in tiles, and reports to a dashboard. The root is \
               read-only, there is no password, and one file on the card provisions it."

require utiles-image.inc

inherit utiles-production
