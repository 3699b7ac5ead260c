"""Compresses a file as a stream, then reads it back through zlib's gzip functions.

usage: python3 gzip_file.py SOURCE TARGET.gz
"""

import sys

import isthmus

CHUNK = 64 * 1024

z = isthmus.load("zlib")


def compress(source: str, target: str) -> int:
    """Gives the CRC-32 of the source. zlib reads and writes our buffers in place."""
    room = bytearray(CHUNK)
    gzip_format = z.MAX_WBITS + 16
    with (
        open(source, "rb") as reader,
        open(target, "wb") as writer,
        z.deflateInit2(z.BEST_COMPRESSION, gzip_format, 8, z.DEFAULT_STRATEGY) as stream,
    ):
        status, flush = z.OK, z.NO_FLUSH
        while status != z.STREAM_END:
            if stream.avail_in == 0 and flush != z.FINISH:
                stream.next_in = chunk = reader.read(CHUNK)
                flush = z.NO_FLUSH if chunk else z.FINISH
            stream.next_out = room
            status = stream.deflate(flush)
            writer.write(room[: CHUNK - stream.avail_out])
        print(f"{stream.total_in} bytes became {stream.total_out}")
        return int(stream.adler)


def checksum(path: str) -> int:
    crc, room = 0, memoryview(bytearray(CHUNK))
    with z.gzopen(path, "rb") as file:
        while count := file.gzread_into(room):
            crc = z.crc32(crc, room[:count])
    return crc


if len(sys.argv) != 3:
    sys.exit(__doc__)
print(f"CRC-32 written: {compress(sys.argv[1], sys.argv[2]):08x}")
print(f"CRC-32 read back: {checksum(sys.argv[2]):08x}")
