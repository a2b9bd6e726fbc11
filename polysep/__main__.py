import sys

from polysep._cli import main

sys.exit(main())
