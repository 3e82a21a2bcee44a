import sys

from routekeeper.cli.main import main

sys.exit(main())
