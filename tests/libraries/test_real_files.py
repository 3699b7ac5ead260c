"""On files from this machine, the libraries agree with Python's own zlib, gzip and sqlite3."""

import gzip
import os
import shutil
import sqlite3
import zlib
from contextlib import closing
from pathlib import Path

import pytest
from ownership.hosts import each_host, run

import isthmus

SOURCES = sorted(Path(os.__file__).parent.glob("[a-c]*.py"))
FILES = [*SOURCES[:3], Path(shutil.which("lua5.4")), Path("/bin/sh")]
ROOM = 1000
QUERIES = [
    "select count(*) || ' ' || sum(length(line)) || ' ' || sum(length(raw)) from lines",
    "select line from lines where line like '%class %' order by line, rowid",
    "select hex(raw) from lines where rowid % 97 = 0",
    "select round(avg(share), 6) || file from lines group by file",
]


def read_plainly(z, path):
    """zlib passes a file that is not compressed through as it is."""
    with z.gzopen(path, "rb") as file:
        _, data = file.gzread(1 << 22)
    return data


def write(z, path, mode, data):
    file = z.gzopen(path, mode)
    file.gzwrite(data)
    file.gzclose()


def drain(z, stream, method, flush):
    output, room, status = b"", isthmus.buffer("u8", ROOM), z.OK
    while status != z.STREAM_END:
        stream.next_out = room
        status = method(stream, flush)
        output += bytes(isthmus.unsafe.view(room, "u8", ROOM - stream.avail_out))
    return output


def recompress(z, source, folder):
    data = read_plainly(z, source)
    write(z, folder + "/whole.z", "wT", z.compress2(data, 6))
    write(z, folder + "/ours.gz", "wb", data)
    assert read_plainly(z, folder + "/theirs.gz") == data
    deflater, inflater = z.deflateInit(6), z.inflateInit()
    deflater.next_in, inflater.next_in = data, read_plainly(z, folder + "/theirs.z")
    write(z, folder + "/streamed.z", "wT", drain(z, deflater, z.deflate, z.FINISH))
    assert drain(z, inflater, z.inflate, z.NO_FLUSH) == data
    with z.gzopen(folder + "/checksums", "wT") as file:
        file.gzputs(f"{z.crc32(0, data)} {z.adler32(1, data)}")


@each_host
@pytest.mark.parametrize("source", FILES, ids=lambda path: path.name)
def test_compression_agrees_with_python(host, source, tmp_path):
    data = source.read_bytes()
    (tmp_path / "theirs.gz").write_bytes(gzip.compress(data))
    (tmp_path / "theirs.z").write_bytes(zlib.compress(data, 9))
    run(host, recompress, source=str(source), folder=str(tmp_path))
    assert zlib.decompress((tmp_path / "whole.z").read_bytes()) == data
    assert zlib.decompress((tmp_path / "streamed.z").read_bytes()) == data
    assert gzip.decompress((tmp_path / "ours.gz").read_bytes()) == data
    assert (tmp_path / "checksums").read_text() == f"{zlib.crc32(data)} {zlib.adler32(data)}"


def copy_and_query(sqlite, folder):
    theirs, ours = sqlite.open(folder + "/theirs.db"), sqlite.open(folder + "/ours.db")
    ours.exec("create table lines(file, number, share, line, raw); create table answers(a)", None)
    rows, _ = theirs.prepare_v2("select * from lines")
    insert, _ = ours.prepare_v2("insert into lines values (?, ?, ?, ?, ?)")
    ours.begin()
    while rows.step() == sqlite.ROW:
        insert.bind_text(1, rows.column_text(0))
        insert.bind_int64(2, rows.column_int64(1))
        insert.bind_double(3, rows.column_double(2))
        insert.bind_text(4, rows.column_text(3))
        insert.bind_blob(5, rows.column_blob(4))
        insert.step()
        insert.reset()
    insert, _ = ours.prepare_v2("insert into answers values (?)")
    for query in QUERIES:
        rows, _ = theirs.prepare_v2(query)
        while rows.step() == sqlite.ROW:
            insert.bind_text(1, rows.column_text(0))
            insert.step()
            insert.reset()
    ours.commit()


@each_host
def test_rows_agree_with_python(host, tmp_path):
    lines = [
        (path.name, number << 33, 1 / (number + 1), raw.decode(), zlib.compress(raw)[: len(raw)])
        for path in SOURCES[:8]
        for number, raw in enumerate(path.read_bytes().splitlines())
    ]
    with closing(sqlite3.connect(tmp_path / "theirs.db")) as theirs, theirs:
        theirs.execute("create table lines(file, number, share, line, raw)")
        theirs.executemany("insert into lines values (?, ?, ?, ?, ?)", lines)
        answers = [row for query in QUERIES for row in theirs.execute(query)]
    run(host, copy_and_query, folder=str(tmp_path))
    with closing(sqlite3.connect(tmp_path / "ours.db")) as ours:
        assert len(lines) > 1000
        assert ours.execute("select * from lines").fetchall() == lines
        assert ours.execute("select * from answers").fetchall() == answers
