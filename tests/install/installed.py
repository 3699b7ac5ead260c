"""Running what has been installed, in a clean folder and with no way back to the build."""

import shutil
from pathlib import Path

import harness
from harness import ROOT, SANITIZE, output_of

HERE = Path(__file__).parent
CRC = "907060870"
JOB_OUTPUT = ["103547413", CRC, "7", "true", "true", "3"]
UNSET = dict.fromkeys(
    ["PYTHONPATH", "NODE_PATH", "LUA_CPATH", "ISTHMUS_PATH", "ISTHMUS_RUNTIMES"], ""
)


def attempt(*words, preload=False, **options):
    return harness.run(words, preload=preload, **(UNSET | {"timeout": 3600} | options))


def run(*words, **options):
    return output_of(attempt(*words, **options))


def workplace(folder):
    return shutil.copytree(HERE / "jobs", folder / "a clean folder é")


def check_command_line(command, folder):
    assert run(command, "call", "zlib", "crc32", "0", "hello", cwd=folder).strip() == CRC
    assert run(command, "run", "job.lua", cwd=folder).split() == JOB_OUTPUT
    assert attempt(command, "call", cwd=folder).returncode == 2

    (folder / "sum.lua").write_text('print(require("isthmus").load("zlib").crc32(0, "hello"))')
    run(command, "build", "sum.lua", "zlib", "-o", "sum", cwd=folder)
    assert run(folder / "sum").strip() == CRC

    sources = [ROOT / "examples" / "key-value" / name for name in ("tally.lua", "tally.ffi")]
    run(command, "build", *sources, "--target", "linux-lib", "-o", "libtally.a", cwd=folder)
    assert (folder / "libtally.a").exists()


def check_cmake_consumer(prefix, folder):
    flags = " ".join(SANITIZE)
    build = folder / "consumer"
    run(
        "cmake",
        "-GNinja",
        "-S",
        HERE / "consumer",
        "-B",
        build,
        f"-DIsthmus_ROOT={prefix}",
        CFLAGS=flags,
    )
    run("cmake", "--build", build)
    assert run(build / "consumer").strip() == CRC
    assert '"crc32"' in (build / "zlib.json").read_text()
