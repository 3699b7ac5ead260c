"""Fixtures for every suite that drives a host or the command line."""

import pytest

# Here, since one suite may import another's helpers before that suite's conftest is read.
pytest.register_assert_rewrite(
    "harness", "installed", "oracle", "packs.shipped.remote", "perry.steps", "sdk_tools"
)

from harness import compile_library  # noqa: E402
from web_server import url  # noqa: E402, F401


@pytest.fixture(scope="session")
def native(tmp_path_factory):
    """Compiles a C file into a shared library, once, and gives its path."""
    built = {}

    def build(source, *flags):
        if (source, flags) not in built:
            built[source, flags] = compile_library(source, tmp_path_factory.mktemp("native"), flags)
        return built[source, flags]

    return build
