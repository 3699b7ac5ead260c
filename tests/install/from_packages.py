"""pip, npm and CMake install Isthmus from its packages and its URL.

Each takes a build, so only the `install` stage of scripts/test runs this, having made the packages.
"""

import os
import re
import shutil
import sys
import tarfile

import pytest
from harness import NODE, ROOT
from installed import (
    CRC,
    JOB_OUTPUT,
    attempt,
    check_cmake_consumer,
    check_command_line,
    run,
    workplace,
)

PACKAGES = ROOT / "build" / "packages"
NODE_TOOLS = ROOT / "build" / "npm" / "tools" / "node_modules"
PYTHONS = {"default": sys.executable, "newest": ROOT / "build/newest/conda/bin/python3"}
ON_EVERY_MACHINE = re.compile(r"(libc|libm|libstdc\+\+|libgcc_s|ld-linux.*)\.so\.\d+")


def only(pattern):
    [found] = PACKAGES.glob(pattern)
    return found


@pytest.fixture
def folder(tmp_path):
    return workplace(tmp_path)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree, committed to a repository of its own."""
    copy = tmp_path_factory.mktemp("repository")
    listed = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in listed.split("\0"):
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    for words in (["init"], ["add", "--all"], ["commit", "--no-gpg-sign", "--message=All"]):
        run("git", *identity, *words, cwd=copy)
    return copy


@pytest.fixture
def cached(tmp_path_factory):
    """Settings under which a build in a temporary folder shares build/'s compiled files."""
    scratch = tmp_path_factory.mktemp("scratch")
    return {"TMPDIR": scratch, "CCACHE_BASEDIR": scratch, "SKBUILD_BUILD_DIR": "build"}


def pip_install(python, folder, *words, **settings):
    """Gives the new environment's `bin`."""
    environment = folder.parent / "environment"
    run(python, "-m", "venv", "--without-pip", environment)
    pip = [sys.executable, "-m", "pip", "--python", environment / "bin" / "python"]
    run(*pip, "install", "--no-cache-dir", *words, cwd=folder, **settings)
    return environment / "bin"


def npm_install(folder, *words, **settings):
    (folder / "package.json").write_text("{}")
    run("npm", "install", "--no-audit", "--no-fund", *words, cwd=folder, **settings)
    return folder / "node_modules" / "isthmus" / "build" / "package"


def check_python(programs, folder):
    assert run(programs / "python", "job.py", cwd=folder, PATH="").split() == JOB_OUTPUT
    check_command_line(programs / "isthmus", folder)
    (folder / "typed.py").write_text("import isthmus\nname: str = isthmus.sizeof('u8')\n")
    mypy = [sys.executable, "-m", "mypy", "--strict", "--python-executable", programs / "python"]
    [fault, _] = attempt(*mypy, "typed.py", cwd=folder).stdout.splitlines()
    assert 'expression has type "int"' in fault


def check_node(folder):
    node = shutil.which(NODE)
    assert run(node, "job.mjs", cwd=folder, PATH="").split() == JOB_OUTPUT
    assert run(node, "-p", "require('isthmus').sizeof('u16')", cwd=folder).strip() == "2"
    check_command_line(folder / "node_modules" / ".bin" / "isthmus", folder)
    (folder / "typed.mts").write_text(
        'import isthmus, { sizeof } from "isthmus";\nisthmus.load("zlib");\n'
        'const name: string = sizeof("u8");\n'
    )
    options = ["--strict", "--noEmit", "--module", "node20", "--lib", "esnext"]
    options += ["--typeRoots", NODE_TOOLS / "@types", "--types", "node"]
    checked = attempt(NODE_TOOLS / ".bin" / "tsc", *options, "typed.mts", cwd=folder)
    [fault] = checked.stdout.splitlines()
    assert "'number' is not assignable to type 'string'" in fault


def needed_by(file):
    return re.findall(r"\(NEEDED\).*\[(.*)\]", attempt("readelf", "--dynamic", file).stdout)


def check_bare_machine(package, folder, *command):
    """Only the optional parts need more than every machine has, and say so if it is missing."""
    further = {
        file.name: (file, name)
        for file in package.rglob("*")
        if file.is_file()
        for name in needed_by(file)
        if not ON_EVERY_MACHINE.fullmatch(name) and not (file.parent / name).exists()
    }
    assert sorted(further) == ["isthmus-importer", "libhttp.so"]
    for file, name in further.values():
        # A name that no library has stands in for a machine that lacks it.
        file.write_bytes(file.read_bytes().replace(name.encode(), name[:-1].encode() + b"X"))
    (folder / "bare.lua").write_text("""
        local isthmus = require("isthmus")
        print(isthmus.load("zlib").crc32(0, "hello"), isthmus.load("datetime").now() ~= nil)
        for line in io.lines("/proc/self/maps") do print(line:match("/.*libcctz.*") or "") end
        print(select(2, pcall(isthmus.load, "http")))
        print(select(2, pcall(isthmus.load, "./plain.h")))
    """)
    output = run(*command, "run", "bare.lua", cwd=folder)
    assert output.startswith(f"{CRC}\ttrue")
    assert str(package / "libraries" / "datetime" / "libcctz.so.2") in output
    assert re.search(r"libcurl\.so.*\n.*help: install", output)
    assert re.search(r"needs libclang.*\n.*help: install libclang", output)


@pytest.mark.parametrize("python", PYTHONS.values(), ids=PYTHONS)
def test_the_wheel(python, folder):
    tag = run(python, "-c", "import sys; print('cp%d%d' % sys.version_info[:2])").strip()
    wheel = only(f"isthmus-*-{tag}-{tag}-manylinux_2_*.whl")
    programs = pip_install(python, folder, "--no-index", wheel, PATH="")
    check_python(programs, folder)
    [package] = {found.resolve() for found in programs.parent.glob("lib/*/site-packages/isthmus")}
    check_bare_machine(package, folder, programs / "python", "-m", "isthmus")


def test_pip_from_a_url(repository, folder, cached):
    check_python(pip_install(sys.executable, folder, f"git+file://{repository}", **cached), folder)


def test_the_tarball(folder):
    package = npm_install(folder, "--offline", "--ignore-scripts", only("isthmus-*.tgz"))
    check_node(folder)
    check_bare_machine(package, folder, package / "isthmus")


def test_npm_from_a_url(repository, folder):
    npm_install(folder, f"git+file://{repository}")
    check_node(folder)


def test_npm_from_a_folder(repository, folder):
    run("git", "clone", repository, folder.parent / "clone")
    npm_install(folder, folder.parent / "clone")
    check_node(folder)


def test_cmake_from_the_source_distribution_without_the_optional_parts(folder):
    with tarfile.open(only("isthmus-*.tar.gz")) as archive:
        archive.extractall(folder.parent / "source", filter="data")
    [source] = (folder.parent / "source").iterdir()
    absent = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("Python", "CURL")]
    absent += [f"-D{name}=OFF" for name in ("ISTHMUS_LIBCLANG", "ISTHMUS_NODE_HEADERS")]
    options = [*absent, *os.environ.get("CMAKE_ARGS", "").split()]
    configured = attempt("cmake", "-GNinja", "-B", "build", *options, cwd=source)
    assert configured.returncode == 0, configured.stderr
    assert sorted(re.findall(r"Building without the (.*?),", configured.stderr)) == [
        "Node package",
        "Python package",
        "header importer",
        "http pack",
    ]
    prefix = folder.parent / "prefix"
    run("cmake", "--build", "build", cwd=source, CCACHE_BASEDIR=source)
    run("cmake", "--install", "build", "--prefix", prefix, cwd=source)
    shutil.rmtree(source)

    check_cmake_consumer(prefix, folder)
    command = prefix / "bin" / "isthmus"
    assert "built without it" in attempt(command, "import", "plain.h", cwd=folder).stderr
    (folder / "fetch.lua").write_text('require("isthmus").load("http").get("")')
    assert "native module is missing" in attempt(command, "run", "fetch.lua", cwd=folder).stderr
