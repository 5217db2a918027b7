"""make_venv.py FOLDER: make a virtual environment, and print the platform of this Python."""

import os
import sys
import sysconfig
import venv

if __name__ == "__main__":
    venv.create(sys.argv[1], symlinks=os.name != "nt")
    print(sysconfig.get_platform())
