# SPDX-License-Identifier: BSD-3-Clause
"""Random reads from Python, for the named spec `python`. It runs in the guest."""

import mmap
import os
import random
import time

BLOCK, READS = 4096, 2000

file = os.open("workload.dat", os.O_RDONLY | os.O_DIRECT)
blocks = os.fstat(file).st_size // BLOCK
# O_DIRECT needs an aligned buffer.
buffer = mmap.mmap(-1, BLOCK)
draws = random.Random(1)
os.preadv(file, [buffer], 0)

print("reading")
start = time.perf_counter()
for _ in range(READS):
    os.preadv(file, [buffer], draws.randrange(blocks) * BLOCK)
print(f"{READS / (time.perf_counter() - start):.0f} reads a second")
