"""`cmake --install` of this build, and what configuring says when a dependency is missing."""

import json
import os
import shlex
import shutil
import tomllib

import pytest
from harness import BUILD, CC, ROOT, SANITIZE
from installed import (
    CRC,
    HERE,
    JOB_OUTPUT,
    attempt,
    check_cmake_consumer,
    check_command_line,
    run,
    workplace,
)

import isthmus


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Moved after it is installed, so nothing in it can rely on its own path."""
    folder = tmp_path_factory.mktemp("installed")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


@pytest.fixture
def folder(tmp_path):
    return workplace(tmp_path)


def test_the_command_line_finds_its_parts_even_through_a_link(prefix, folder):
    (folder / "link").symlink_to(prefix / "bin" / "isthmus")
    check_command_line(folder / "link", folder)


@pytest.mark.parametrize("place", ["lib", "lib/x86_64-linux-gnu"])
def test_the_lua_module_finds_its_parts(prefix, folder, place):
    modules = prefix / place / "lua" / "5.4"
    if not modules.exists():
        shutil.copytree(prefix / "lib" / "lua" / "5.4", modules)
    output = run("lua5.4", "job.lua", cwd=folder, preload=True, LUA_CPATH=modules / "?.so")
    assert output.split() == JOB_OUTPUT


def test_find_package_gives_the_library_and_the_command(prefix, folder):
    check_cmake_consumer(prefix, folder)


def test_pkg_config_gives_the_library(prefix, folder):
    [description] = prefix.glob("**/isthmus.pc")
    flags = run("pkg-config", "--cflags", "--libs", "isthmus", PKG_CONFIG_PATH=description.parent)
    run(CC, *SANITIZE, HERE / "consumer" / "main.c", *shlex.split(flags), "-o", folder / "main")
    libraries = f"{description.parent.parent}:{os.environ.get('LD_LIBRARY_PATH', '')}"
    assert run(folder / "main", LD_LIBRARY_PATH=libraries).strip() == CRC


def test_every_package_has_the_engines_version():
    versions = [tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]]
    for file in ("package.json", "hosts/node/isthmus/package.json"):
        versions.append(json.loads((ROOT / file).read_text())["version"])
    assert set(versions) == {isthmus.__version__}


def test_missing_required_dependencies_are_named_together(tmp_path):
    options = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("fmt", "Python", "Lua")]
    failed = attempt(
        "cmake", "-GNinja", "-S", ROOT, "-B", tmp_path, "-DISTHMUS_PYTHON=ON", *options
    )
    assert failed.returncode == 1
    assert "apt-get install libfmt-dev python3-dev\n" in failed.stderr
    assert "Building without the Lua module, which needs liblua5.4-dev" in failed.stderr


def test_a_missing_compiler_is_named(tmp_path):
    hidden = [
        "-DCMAKE_FIND_USE_CMAKE_SYSTEM_PATH=OFF",
        "-DCMAKE_FIND_USE_SYSTEM_ENVIRONMENT_PATH=OFF",
    ]
    failed = attempt(
        "env", "-uCXX", "-uCMAKE_PREFIX_PATH", "cmake", "-S", ROOT, "-B", tmp_path, *hidden
    )
    assert "apt-get install g++" in failed.stderr
