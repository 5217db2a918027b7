"""make_venv.py FOLDER: make a virtual environment, and print the platform of this Python."""

import os
import shutil
import sys
import sysconfig
import venv

# Python 3.13 copies its launcher with CopyFile2, which Wine 8 lacks.
vars(shutil)["copy2"] = shutil.copyfile

if __name__ == "__main__":
    venv.create(sys.argv[1], symlinks=os.name != "nt")
    print(sysconfig.get_platform())
