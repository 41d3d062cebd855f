# SPDX-License-Identifier: BSD-3-Clause
"""`python -m vbasim`."""

import sys

from ._cli import main

sys.exit(main())
