"""build.py: call the hooks of PEP 517 on tree/, as job.json says, and write result.zip.

That holds `made/`, with the sdist or the wheel, the `compiles` and their `objects/`. If the backend
asks for more than the job lists, it holds only those requirements, in `wanted`. An empty
object marks a job that was found to list them all.
"""

import hashlib
import json
import os
import shlex
import sys
import zipfile
from pathlib import Path
from typing import Any

HOME = Path.cwd()


def build(job: dict[str, Any], result: zipfile.ZipFile) -> None:
    sys.path.insert(0, str(HOME))
    from pyproject_hooks import BuildBackendHookCaller

    hooks = BuildBackendHookCaller(str(HOME / "tree"), job["backend"], job["backend_path"])
    # Asking takes as long as compiling a file, and an edit of the C cannot change the answer.
    satisfied = Path("objects", digest_without_c(job))
    if not satisfied.exists():
        requires = getattr(hooks, f"get_requires_for_build_{job['kind']}")()
        wanted = [requirement for requirement in requires if requirement not in job["requires"]]
        if wanted:
            result.writestr("wanted", json.dumps(wanted))
            return
    result.writestr(str(satisfied), "")
    name = getattr(hooks, f"build_{job['kind']}")(str(HOME))
    result.write(HOME / name, f"made/{name}")
    result.write(HOME / "compiles", "compiles")
    for line in set((HOME / "compiles").read_text().splitlines()):
        result.write(Path("objects", json.loads(line)["object"]))


def digest_without_c(job: dict[str, Any]) -> str:
    paths = sorted(path for path in Path("tree").rglob("*") if path.is_file())
    contents = [path.read_bytes() for path in paths if path.suffix not in (".c", ".h")]
    digests = [hashlib.sha256(content).hexdigest() for content in contents]
    return hashlib.sha256(ascii((job, paths, digests)).encode()).hexdigest()


if __name__ == "__main__":
    job = json.loads((HOME / "job.json").read_text())
    # The compiler keeps the PATH that it was identified on. The build script sees only the
    # system's, since whatever it found elsewhere would change the wheel and not its cache key.
    compiler = ["env", f"PATH={os.environ['PATH']}", *job["compiler"]]
    caching = [sys.executable, "-I", "-S", str(HOME / "cc.py"), str(HOME), *compiler, "--"]
    os.environ.update(
        CC=shlex.join(caching),
        LDSHARED=shlex.join([*compiler, "-shared", *job["linking"]]),
        PATH=os.pathsep.join([str(Path(sys.executable).parent), "/usr/bin", "/bin"]),
        HOME=str(HOME),  # or distutils would obey the user's ~/.pydistutils.cfg
        SOURCE_DATE_EPOCH="315532800",
    )
    (HOME / "objects").mkdir(exist_ok=True)
    (HOME / "compiles").touch()
    with zipfile.ZipFile(HOME / "result.zip", "w", strict_timestamps=False) as archive:
        try:
            build(job, archive)
        except Exception as error:
            sys.exit(f"error: {type(error).__name__}: {getattr(error, 'traceback', '')}")
