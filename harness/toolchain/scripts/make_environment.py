"""make_environment.py FOLDER WHEEL...: a virtual environment with those wheels, and no pip."""

import compileall
import re
import sys
import venv
import zipfile
from pathlib import Path

if __name__ == "__main__":
    folder, *wheels = sys.argv[1:]
    venv.create(folder, symlinks=True)
    (site,) = Path(folder).glob("lib/*/site-packages")
    for wheel in wheels:
        with zipfile.ZipFile(wheel) as archive:
            archive.extractall(site)
    compileall.compile_dir(site, rx=re.compile(r"/site-packages/.*/tests/"), quiet=2)
