"""cc.py HOME COMPILER... -- ARGUMENT...: compile, unless HOME/objects has that object already.

As with ccache, an object is known by its command and its preprocessed source.
"""

import hashlib
import json
import shutil
import subprocess
import sys
from pathlib import Path


def compile_once(home: Path, compiler: list[str], arguments: list[str]) -> int:
    # The folder's name stays out of the object, so that two builds give the same bytes.
    command = [*compiler, *arguments, "-fno-working-directory", f"-ffile-prefix-map={home}=."]
    if "-c" not in arguments or "-o" not in arguments:
        return subprocess.call(command)
    at = command.index("-o")
    expanded = subprocess.run([*command[:at], *command[at + 2 :], "-E"], capture_output=True)
    described = ascii(command).encode() + expanded.stdout
    name = hashlib.sha256(described.replace(ascii(str(home))[1:-1].encode(), b"")).hexdigest()
    known, compiled = home / "objects" / name, False
    if known.exists() and not expanded.returncode:
        shutil.copyfile(known, command[at + 1])
    elif code := subprocess.call(command):
        return code
    else:
        compiled = bool(shutil.copyfile(command[at + 1], known))
    with (home / "compiles").open("a") as log:
        print(json.dumps({"object": name, "arguments": arguments, "compiled": compiled}), file=log)
    return 0


if __name__ == "__main__":
    split = sys.argv.index("--")
    sys.exit(compile_once(Path(sys.argv[1]), sys.argv[2:split], sys.argv[split + 1 :]))
