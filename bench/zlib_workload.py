"""Times a stream through deflate. Each peer gives the output's size and the input's checksum."""

import ctypes
import math
import random
import zlib
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from time import perf_counter

from report import Selection, print_table, ratio_lines

TITLE = "100 MB streamed through deflate"
ROUNDS = 3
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


def _require_one_copy() -> None:
    """The peers could otherwise be timing different builds of zlib."""
    mapped = {
        line.split(maxsplit=5)[-1] for line in Path("/proc/self/maps").read_text().splitlines()
    }
    copies = sorted(path for path in mapped if Path(path).name.startswith("libz."))
    if len(copies) > 1:
        raise SystemExit(f"the peers loaded different libraries: {', '.join(copies)}")


def run(selection: Selection, built: Path) -> None:
    ways: dict[str, Callable[[bytes], tuple[int, int]]] = {
        "Isthmus": with_isthmus,
        "C": partial(with_c, built=built),
        "zlib module": with_builtin,
    }
    peers = selection.peers(ways)
    if not peers or not selection.has_row("zlib"):
        return
    data = sample_text(100_000_000)
    expected, best = (with_builtin(data)[0], zlib.adler32(data)), [math.inf] * len(peers)
    for _ in range(selection.rounds(ROUNDS)):
        for index, peer in enumerate(peers):
            start = perf_counter()
            result = ways[peer](data)
            best[index] = min(best[index], perf_counter() - start)
            if result != expected:
                raise SystemExit(f"{peer}, {TITLE}: got {result}, not {expected}")
    _require_one_copy()
    lines = [["", *peers], ["seconds", *(f"{time:.3f}" for time in best)]]
    note = f"zlib {zlib.ZLIB_RUNTIME_VERSION}, at level {LEVEL}, in chunks of 64 KiB."
    print_table(TITLE, lines + ratio_lines(peers, best, "Isthmus"), note)
