"""pip's settings, from its variables and files. pip itself may be absent, and has no API."""

import configparser
import os
import sys
from pathlib import Path

import platformdirs

from harness.errors import FileError

_NAME = "pip.ini" if os.name == "nt" else "pip.conf"


def pip_setting(name: str) -> str | None:
    """What `pip install` would take for an option such as index-url."""
    if value := os.environ.get(f"PIP_{name.upper().replace('-', '_')}"):
        return value
    settings = configparser.RawConfigParser()
    settings.optionxform = lambda option: option.lower().replace("_", "-")  # type: ignore[method-assign, assignment]
    for file in _files():
        try:
            settings.read(file)
        except (configparser.Error, UnicodeError) as error:
            # Not the error's text: it quotes the line, which may hold a password.
            raise FileError(file, None, "is not a valid configuration of pip") from error
    found = (settings.get(section, name, fallback=None) for section in ("install", "global"))
    return next(filter(None, found), None)


def _files() -> list[Path]:
    """Each overrides those before it."""
    chosen = os.environ.get("PIP_CONFIG_FILE")
    if chosen == os.devnull:
        return []
    shared = platformdirs.site_config_dir("pip", appauthor=False, multipath=True)
    folders = [*shared.split(os.pathsep), "/etc"]
    if not (chosen and Path(chosen).exists()):
        own = platformdirs.user_config_dir("pip", appauthor=False, roaming=True)
        folders += ["~/.pip", "~/.config/pip" if sys.platform == "darwin" else own, own]
    files = [Path(folder, _NAME).expanduser() for folder in (*folders, sys.prefix)]
    return [*files, Path(chosen)] if chosen else files
