"""The build that is timed, and the compilers and interpreters that every table uses."""

import os
from pathlib import Path

BUILD = Path(os.environ.get("ISTHMUS_BUILD", "build")).resolve()
CLI = BUILD / "bin" / "isthmus"
CC, CXX = os.environ.get("CC", "cc"), os.environ.get("CXX", "g++")
NODE, BUN = os.environ.get("ISTHMUS_NODE", "node"), os.environ.get("ISTHMUS_BUN", "bun")
# For the compiler, after a program's sources.
WITH_C_API = [
    f"-I{Path(__file__).parent.parent / 'include'}",
    *(f"-L{BUILD / 'lib'}", "-listhmus", "-Xlinker", f"-rpath={BUILD / 'lib'}"),
]
