import sys

from framehawk.cli.main import program

sys.exit(program())
