"""run_pip.py MARKERS ARGUMENT...: run pip for another Python, and let no download run any code.

pip has an option for neither: it evaluates markers for its own Python, and it asks an sdist's build
backend for the name that the sdist already holds. So one function is replaced in each of two
libraries that pip bundles. Should a later pip get round them, it is stopped with an error.
"""

import json
import runpy
import shutil
import sys
from pathlib import Path
from typing import Any

from pip._vendor import pyproject_hooks
from pip._vendor.packaging import markers


def evaluate_markers_for(target: dict[str, str]) -> None:
    environment: Any = {**markers.default_environment(), **target}
    markers.default_environment = environment.copy
    for name, value in target.items():
        if not markers.Marker(f"{name} == '{value}'").evaluate():
            sys.exit("this version of pip cannot choose libraries for another Python")


def copy_metadata(hooks: Any, metadata_directory: str, *_: object, **__: object) -> str:
    metadata = Path(hooks.source_dir, "PKG-INFO")
    if not metadata.is_file():
        sys.exit("the download is no sdist: it has no PKG-INFO")
    folder = Path(metadata_directory, "sdist.dist-info")
    folder.mkdir()
    shutil.copy(metadata, folder / "METADATA")
    return folder.name


def refuse_builds(event: str, details: tuple[Any, ...]) -> None:
    """A build starts in the download's folder. pip gives none to other programs, like keyring."""
    if event == "subprocess.Popen":
        _program, _arguments, folder, _environment = details
        if folder is not None:
            sys.exit("pip was stopped from running a program in a download")


if __name__ == "__main__":
    evaluate_markers_for(json.loads(sys.argv.pop(1)))
    caller: Any = pyproject_hooks.BuildBackendHookCaller
    caller.prepare_metadata_for_build_wheel = copy_metadata
    sys.addaudithook(refuse_builds)
    runpy.run_module("pip", run_name="__main__", alter_sys=True)
