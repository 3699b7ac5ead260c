"""Prints the benchmark's tables. scripts/bench sets up for it, and explains the options."""

import argparse
import io
import os
import platform
import re
import subprocess
import sys
import sysconfig
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path

import built_products
import bulk_table
import c_table
import call_tables
import chart
import import_workload
import manifest_workload
import memory_table
import page
import program_table
import sdk_workload
import signature_tables
import start_table
import targets
import thread_table
import zlib_workload
from report import Selection
from toolchain import CXX


def run_workloads(selection: Selection, built: Path) -> None:
    zlib_workload.run(selection, built)
    manifest_workload.run(selection)
    import_workload.run(selection)
    sdk_workload.run(selection, built)


PAGE = Path(__file__).parent.parent / "docs" / "performance.md"
TABLES: dict[str, Callable[[Selection, Path], None]] = {
    "c": c_table.run,
    **call_tables.TABLES,
    "drawn": signature_tables.run_drawn,
    "ladder": signature_tables.run_ladder,
    "programs": program_table.run,
    "start": start_table.run,
    "memory": memory_table.run,
    "threads": thread_table.run,
    "bulk": bulk_table.run,
    "built": built_products.run,
    "workloads": run_workloads,
}


def describe_machine(python_origin: str) -> str:
    cpu = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    compiler = subprocess.check_output([CXX, "--version"], text=True)
    build = sysconfig.get_config_var("CONFIG_ARGS") or ""
    optimised = "with" if "--enable-optimizations" in build else "without"
    return (
        f"- Machine: {cpu[1] if cpu else platform.machine()}, {os.cpu_count()} cores,"
        f" {platform.system()} {platform.release()}\n"
        f"- Compiler: {compiler.splitlines()[0]}\n"
        f"- Python {platform.python_version()} ({optimised} PGO): {python_origin}"
    )


def parse_options(parser: argparse.ArgumentParser) -> argparse.Namespace:
    parser.add_argument("built", type=Path)
    parser.add_argument("python_origin")
    parser.add_argument("tables", nargs="*")
    for option in ("--rows", "--peers"):
        parser.add_argument(option, type=lambda words: words.split(","), default=[])
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--chart", type=Path)
    parser.add_argument("--write", action="store_true")
    options = parser.parse_intermixed_args()
    if unknown := [table for table in options.tables if table not in TABLES]:
        parser.error(f"no table is called {unknown[0]}; there are {', '.join(TABLES)}")
    if options.write and (options.tables or options.rows or options.peers):
        parser.error("--write takes a whole run, so that the page's targets agree with its tables")
    return options


def printed_by(action: Callable[[], object]) -> str:
    """What the action prints, which also goes to standard output."""
    captured = io.StringIO()
    try:
        with redirect_stdout(captured):
            action()
    finally:
        print(captured.getvalue(), end="", flush=True)
    return captured.getvalue()


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench")
    options = parse_options(parser)
    sys.path.append(str(options.built))
    selection = Selection(options.rows, options.peers, options.quick)

    machine = printed_by(lambda: print(describe_machine(options.python_origin)))
    tables = {
        name: printed_by(partial(TABLES[name], selection, options.built))
        for name in options.tables or TABLES
    }
    if not any(tables.values()):
        parser.error("no row and peer of these tables has such a name")
    verdicts = printed_by(targets.print_targets)

    if options.write:
        picture = f"![{chart.TITLE}]({PAGE.stem}.svg)"
        page.write(PAGE, {"machine": machine, "targets": verdicts, "chart": picture, **tables})
        PAGE.with_suffix(".svg").write_text(chart.draw(call_tables.means))
    if options.chart:
        if not call_tables.means:
            parser.error("--chart needs Isthmus's times in the python, node or lua table")
        options.chart.write_text(chart.draw(call_tables.means))


if __name__ == "__main__":
    main()
