"""Streams data through deflate, giving the size of the output and the checksum of the input."""

import ctypes
import random
import zlib
from importlib import import_module
from pathlib import Path

CHUNK = 64 * 1024
LEVEL = 1  # The fastest, which leaves the most room for the cost of calls to show.


def sample_text(size: int) -> bytes:
    """Random words, in a block that repeats far outside deflate's window."""
    generator = random.Random(1)
    words = [generator.randbytes(generator.randint(1, 5)).hex() for _ in range(2000)]
    block = " ".join(generator.choices(words, k=200_000)).encode()
    return (block * (size // len(block) + 1))[:size]


def with_isthmus(data: bytes) -> tuple[int, int]:
    z = import_module("isthmus").load("zlib")
    view, output = memoryview(data), bytearray(CHUNK)
    with z.deflateInit(LEVEL) as stream:
        for offset in range(0, len(data), CHUNK):
            stream.next_in = view[offset : offset + CHUNK]
            flush = z.FINISH if len(data) - offset <= CHUNK else z.NO_FLUSH
            while True:
                stream.next_out = output
                stream.deflate(flush)
                if stream.avail_out != 0:
                    break
        return stream.total_out, stream.adler


def with_c(data: bytes, built: Path) -> tuple[int, int]:
    loop = ctypes.CDLL(str(built / "libdeflate_loop.so")).deflate_all
    result = (ctypes.c_ulong * 2)()
    if loop(data, ctypes.c_size_t(len(data)), ctypes.c_size_t(CHUNK), LEVEL, result) != 0:
        raise RuntimeError("deflate failed")
    return result[0], result[1]


def with_builtin(data: bytes) -> tuple[int, int]:
    view, stream = memoryview(data), zlib.compressobj(LEVEL)
    size = sum(len(stream.compress(view[at : at + CHUNK])) for at in range(0, len(data), CHUNK))
    tail = stream.flush()
    return size + len(tail), int.from_bytes(tail[-4:])
