"""Running the hosts and the command line, under the sanitizer of the build if it has one."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("ISTHMUS_BUILD", ROOT / "build")).resolve()
PRELOAD = os.environ.get("ISTHMUS_PRELOAD", "")
SANITIZER = "address" if "asan" in PRELOAD else "thread" if "tsan" in PRELOAD else None
SANITIZE = [f"-fsanitize={SANITIZER}"] if SANITIZER else []
CC = os.environ.get("CC", "gcc")
NODE = os.environ.get("ISTHMUS_NODE", "node")
FULL = os.environ.get("ISTHMUS_FULL") == "1"


def environment(*, preload, **settings):
    variables = {name: value for name, value in os.environ.items() if name != "LD_PRELOAD"}
    if preload and PRELOAD:
        variables["LD_PRELOAD"] = PRELOAD
    variables["PYTHONPATH"] = os.pathsep.join([str(BUILD / "python"), str(ROOT / "tests")])
    variables["LUA_CPATH"] = str(BUILD / "lua" / "?.so")
    variables["NODE_PATH"] = str(BUILD / "node")
    return variables | {name: str(value) for name, value in settings.items()}


def run(command, *, preload, timeout=120, cwd=None, stdin=None, **settings):
    """Runs a program to its end. `settings` are environment variables."""
    return subprocess.run(
        [str(word) for word in command],
        env=environment(preload=preload, **settings),
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        errors="backslashreplace",
        timeout=timeout,
        cwd=cwd,
        check=False,
    )


def cli(*words, **options):
    return run([BUILD / "bin" / "isthmus", *words], preload=False, **options)


def lua(*words, **options):
    """The stock interpreter."""
    return run(["lua5.4", *words], preload=True, **options)


def python(*words, **options):
    # CPython does not free everything as it exits.
    leaks_off = os.environ.get("ASAN_OPTIONS", "") + ":detect_leaks=0"
    return run([sys.executable, *words], preload=True, **({"ASAN_OPTIONS": leaks_off} | options))


def node(*words, **options):
    return run([NODE, *words], preload=False, **(sanitized_node() | options))


def node_with_gc(*words, **options):
    # A background compile holds the objects that it has seen, so `gc()` would free them by chance.
    return node("--expose-gc", "--no-concurrent-recompilation", *words, **options)


def sanitized_node():
    if SANITIZER is None:
        return {}
    # Node links a libstdc++ of its own choice, which may be newer than the compiler's.
    settings = {"LD_PRELOAD": PRELOAD.partition(":")[0]}
    if SANITIZER == "thread":
        # V8's threads meet at atomics that ThreadSanitizer cannot see.
        added = "ignore_noninstrumented_modules=1:atexit_sleep_ms=50"
        settings["TSAN_OPTIONS"] = f"{os.environ.get('TSAN_OPTIONS', '')}:{added}"
    return settings


def corpus_runner(_source, *words, **options):
    """The program that the build has made of the corpus's runner for the C API."""
    return run([BUILD / "tests" / "corpus" / "corpus_runner", *words], preload=False, **options)


def output_of(finished):
    """The standard output of a program that must have succeeded."""
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished.stdout


def compile_library(source, folder, flags=()):
    library = Path(folder) / f"lib{Path(source).stem}.so"
    options = ["-shared", "-fPIC", "-O1", "-g", "-Wall", "-Werror", "-Wno-psabi", "-pthread"]
    output_of(run([CC, *options, *SANITIZE, source, "-o", library, *flags], preload=False))
    return library
