# SPDX-License-Identifier: BSD-3-Clause
"""`python -m vbasim`."""

import sys

from vbasim._commands.cli import main

sys.exit(main())
