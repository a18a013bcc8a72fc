import sys

from framehawk.cli.main import main

sys.exit(main())
