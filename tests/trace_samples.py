# SPDX-License-Identifier: BSD-3-Clause
"""Traces that several tests use."""

BLKPARSE = """\
  8,0    1        1     0.000000000  4162  A   R 2056 + 8 <- (8,1) 8
  8,0    1        2     0.000001000  4162  Q   R 1000002056 + 8 [my program]
  8,0    1        3     0.000002000  4162  D   R 1000002056 + 8 [my program]
  8,0    1        0     0.000003000     0  m   N cfq4162 insert_request
  8,0    0        4     0.010001000  4162  Q  WS 1000002048 + 16 [my program]
  8,0    0        5     0.010002000   312  Q FWS [jbd2/sda1-8]
  8,16   0        6     0.020001000   312  Q FWFS 24 + 8 [jbd2/sda1-8]
  8,0    0        7     0.030000000  4162  Q  DS 4096 + 2048 [fstrim]
  8,0    0        8     0.040001000  4162  Q  RA 1000002176 + 256 [my program]
CPU0 (8,0):
 Reads Queued:           2,      132KiB  Writes Queued:           2,       12KiB
"""
IOLOG = """\
fio version 2 iolog
# Edited by hand.
/data/my file add
/data/my file open
/data/my file read 8192 4k
/data/my file wait 10000 0
/data/my file  write 4KiB 8192  # and then
/data/my file datasync 0 0
/data/my file close
"""


def saved(folder, text):
    (folder / "a trace.txt").write_text(text, encoding="utf-8-sig", newline="\r\n")
    return folder / "a trace.txt"
