"""Runs the `routekeeper` command, as `python -m routekeeper`."""

import sys

from routekeeper.cli.main import main

sys.exit(main())
