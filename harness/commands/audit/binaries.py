"""Read the headers of a shared library in ELF, PE or Mach-O. Nothing is loaded."""

import io
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    import lief

Format = Literal["ELF", "PE", "Mach-O"]
_CPUS = {"X86": "i686", "ARM64": "aarch64", "ARM": "armv7l", "PPC64": "ppc64le", "SYSZ": "s390x"}
_CPUS |= {"RISCV": "riscv64", "LOONGARCH": "loongarch64"}


class Binary(NamedTuple):
    """The code for one CPU."""

    cpu: str  # as Linux names it
    exports: list[str]
    needs: list[str]
    search_path: list[str]
    hands_on_path: bool = True  # whether the libraries that it needs search there too


def read_binaries(content: bytes, kind: Format) -> list[Binary]:
    """Nothing if it has another format. A Mach-O file may hold code for several CPUs."""
    import lief  # it takes a quarter of a second, which only a dist folder needs

    def binary(code: lief.Binary, needs: list[str], path: list[str]) -> Binary:
        cpu = code.abstract.header.architecture.name
        exports = [str(function.name) for function in code.exported_functions]
        return Binary(_CPUS.get(cpu, cpu.lower()), exports, needs, path)

    lief.logging.disable()
    lief.disable_leak_warning()  # our exit collects no garbage, which it would report at length
    stream = io.BytesIO(content)
    if kind == "ELF" and (elf := lief.ELF.parse(stream)):
        entries = list(elf.dynamic_entries)
        rpath = [p for e in entries if isinstance(e, lief.ELF.DynamicEntryRpath) for p in e.paths]
        runpath = [
            p for e in entries if isinstance(e, lief.ELF.DynamicEntryRunPath) for p in e.paths
        ]
        found = binary(elf, list(map(str, elf.libraries)), runpath or rpath)
        return [found._replace(hands_on_path=not runpath)]
    if kind == "PE" and (pe := lief.PE.parse(stream)):
        return [binary(pe, list(map(str, pe.libraries)), [])]
    if kind == "Mach-O" and (fat := lief.MachO.parse(stream)):
        return [binary(code, _dylibs(code), [r.path for r in code.rpaths]) for code in fat]
    return []


def _dylibs(code: "lief.MachO.Binary") -> list[str]:
    """Those that it loads. One of its entries is its own name."""
    return [library.name for library in code.libraries if library.command.name != "ID_DYLIB"]
