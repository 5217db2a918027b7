"""Renew the tables of PROVENANCE.md and the counts of the README: python docs/generate.py

A test fails when either page differs from what this writes.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from harness.bank.references import Listed, listed_runs
from harness.bank.workspace import Workspace
from harness.bugs.fix import has_patch
from harness.bugs.store import Store
from harness.suite.stored import load_baselines

PAGE = Path(__file__).with_name("PROVENANCE.md")
README = PAGE.parent.with_name("README.md")
WORKSPACE = Workspace(PAGE.parent.parent)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = (header, ["---"] * len(header), *rows)
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


def releases() -> str:
    listed = WORKSPACE.releases()
    rows = (
        [version + " (pinned)" * (version == listed.pinned), f"`{digest}`"]
        for version, digest in listed.releases.items()
    )
    return table(["Release", "sha256 of the sdist"], rows)


def builds() -> str:
    rows = []
    for build in WORKSPACE.builds(WORKSPACE.build_names()):
        if build.subject == "package":
            continue
        fixed = (name for name in ("macheps", "gradtol", "steptol") if getattr(build, name))
        overrides = [f"{name} {getattr(build, name):g}" for name in fixed]
        overrides += [f"{len(build.edits)} source edits"] if build.edits else []
        a1 = load_baselines(WORKSPACE, build.name)["box_jenkins/a1"].fit
        command = f"`{' '.join((build.compiler, *build.flags))}` for {build.target}"
        settings = ", ".join([build.tolerances, *overrides])
        rows.append([f"`{build.name}`", command, settings, f"{a1.macheps:.6g}", a1.in_words()])
    return table(["Build", "Compiler", "Tolerances", "macheps", "Series A (`a1`)"], rows)


def references() -> str:
    def source(listed: Listed) -> str:
        digest = listed.run.inp_sha256
        return f"`{digest[:8]}`" if digest else "ours"

    rows = (
        [
            f"`{name}`",
            listed.manifest.origin,
            source(listed),
            listed.run.termcode,
            listed.run.loglik,
        ]
        for name, listed in listed_runs(WORKSPACE).items()
    )
    return table(["Case", "Origin", "Input", "Termcode", "logL"], rows)


def grades() -> str:
    listed, names = listed_runs(WORKSPACE), ("sse2", "x87", "wheel")
    known = Store(WORKSPACE).known()
    counts = [Counter[str]() for _ in names]
    for name, count in zip(names, counts, strict=True):
        for case, baseline in load_baselines(WORKSPACE, name).items():
            review = baseline.review
            objects = any(not known.everywhere(found.fault) for found in review.objections)
            checked = baseline.fit.status == "ok" and "fit.loglik" in review.passed and not objects
            grade = ["oracle"] * checked + ["past run"] * (case in listed)
            count[" and ".join(grade) or "baseline only"] += 1
    found = sorted({grade for count in counts for grade in count}, reverse=True)
    header = ["Evidence", *(f"`{name}`" for name in names)]
    return table(header, ([grade, *(count[grade] for count in counts)] for grade in found))


def fault_counts() -> tuple[int, int]:
    """The open faults of the pinned release, and how many of them have a fix.

    Those of the C program and of DRVUS name that program's version in `found_in`.
    """
    pinned = WORKSPACE.releases().pinned
    records = Store(WORKSPACE).records()
    faults = [r for r in records if r.is_open and r.get("found_in") == pinned]
    return len(faults), sum(map(has_patch, faults))


def renewed_readme() -> str:
    faults, fixes = fault_counts()
    text = README.read_text(encoding="utf-8")
    for number, phrase in ((faults, r" faults\]\(bugs/INDEX"), (fixes, " of them come with")):
        text, found = re.subn(rf"\d+(?={phrase})", str(number), text)
        if found != 1:
            raise ValueError(f"README.md must have one count before '{phrase}'")
    return text


def renewed() -> str:
    tables = {make.__name__: make for make in (releases, builds, references, grades)}
    return re.sub(
        r"(<!-- table: (\w+) -->\n).*?(<!-- end -->)",
        lambda found: f"{found[1]}{tables[found[2]]()}{found[3]}",
        PAGE.read_text(encoding="utf-8"),
        flags=re.DOTALL,
    )


if __name__ == "__main__":
    PAGE.write_text(renewed(), encoding="utf-8")
    README.write_text(renewed_readme(), encoding="utf-8")
