"""The subject's header as cffi takes it. Run with a path, it writes the API-mode module."""

import sys
from pathlib import Path

from cffi import FFI


def declared_subject() -> FFI:
    lines = (Path(__file__).parent / "subject" / "subject.h").read_text().splitlines()
    ffi = FFI()
    ffi.cdef("\n".join(line for line in lines if not line.startswith("#")))
    return ffi


if __name__ == "__main__":
    builder = declared_subject()
    builder.cdef('extern "Python" int increment(int);')
    builder.set_source("cffi_extension", '#include "subject.h"')
    builder.emit_c_code(sys.argv[1])
