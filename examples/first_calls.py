"""Calls the system's zlib and libm from Python."""

from pathlib import Path

import isthmus

here = Path(__file__).parent
z = isthmus.load(here / "checksum.ffi")
m = isthmus.load(here / "math.ffi")

print("zlib version:", z.zlibVersion())
print("crc32 of hello:", z.crc32(0, b"hello"))
print("hypot(3, 4):", m.hypot(3, 4))
print("frexp(48):", m.frexp(48))

try:
    m.ldexp(1, 2**32 + 5)
except OverflowError as error:
    print("refused:", error)
