"""Times importing C headers."""

import re
import subprocess
import tempfile
from pathlib import Path
from time import perf_counter

from report import Selection, print_table
from toolchain import CC, CLI

HEADERS = {"sqlite3.h": "sqlite3", "openssl/evp.h": "crypto"}
ROUNDS = 9


def import_header(header: str, output: Path) -> float:
    """Gives the seconds that it took."""
    command = [str(CLI), "import", header, "--link", HEADERS[header], "-o", str(output)]
    start = perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return perf_counter() - start


def _time_imports(folder: Path, rounds: int) -> None:
    lines = [["header", "functions", "constants", "seconds"]]
    for header, library in HEADERS.items():
        output = folder / f"{library}.ffi"
        best = min(import_header(header, output) for _ in range(rounds))
        patterns = (r"^(unsafe )?extern fn ", r"^const |^    \w+ = ")
        counts = (len(re.findall(pattern, output.read_text(), re.M)) for pattern in patterns)
        lines.append([f"`{header}`", *(f"{count:,}" for count in counts), f"{best:.3f}"])
    note = "`isthmus import` as a whole process, from loading libclang to writing the file."
    print_table("A C header, imported", lines, note)


def as_cffi_takes_it(imported: str, folder: Path) -> str:
    """The preprocessed header, less what the import skips, with the import's integer constants."""
    (folder / "stdarg.h").write_text("")
    command = [CC, "-E", "-P", f"-I{folder}", "-xc", "-"]
    source = subprocess.check_output(command, input="#include <sqlite3.h>", text=True)
    for name in re.findall(r"^// skipped (\w+):", imported, re.M):
        source = re.sub(rf"^[^;\n]*\b{name}\b[^;]*;", "", source, flags=re.M)
    constants = re.findall(r"^const (\w+) = (-?\d+|0x\w+)$", imported, re.M)
    return source + "".join(f"#define {name} {value}\n" for name, value in constants)


def run(selection: Selection) -> None:
    if not selection.has_row("import") or selection.peer_words:
        return
    with tempfile.TemporaryDirectory() as folder:
        _time_imports(Path(folder), selection.rounds(ROUNDS))
