"""Inserts rows into an in-memory SQLite table and reads them back, giving the columns' totals."""

import sqlite3
from importlib import import_module
from typing import Any

from cffi import FFI

CREATE = "create table items(id integer, name text); begin"
INSERT = "insert into items values (?, ?)"
SELECT = "select id, name from items"
ROW, DONE = 100, 101

PROTOTYPES = """
typedef struct sqlite3 sqlite3;
typedef struct sqlite3_stmt sqlite3_stmt;
int sqlite3_open(const char *, sqlite3 **);
int sqlite3_close_v2(sqlite3 *);
int sqlite3_exec(sqlite3 *, const char *, void *, void *, char **);
int sqlite3_prepare_v2(sqlite3 *, const char *, int, sqlite3_stmt **, const char **);
int sqlite3_bind_int(sqlite3_stmt *, int, int);
int sqlite3_bind_text(sqlite3_stmt *, int, const char *, int, void *);
int sqlite3_step(sqlite3_stmt *);
int sqlite3_reset(sqlite3_stmt *);
int sqlite3_finalize(sqlite3_stmt *);
int64_t sqlite3_column_int64(sqlite3_stmt *, int);
const char *sqlite3_column_text(sqlite3_stmt *, int);
"""


def with_isthmus(names: list[str]) -> tuple[int, int]:
    c = import_module("isthmus").load("sqlite")
    # Looked up once, as they are for cffi.
    bind_int, bind_text, step, reset = c.bind_int, c.bind_text, c.step, c.reset
    column_int64, column_text = c.column_int64, c.column_text
    ids = letters = 0
    with c.open(":memory:") as db:
        db.exec(CREATE, None)
        insert, _ = db.prepare_v2(INSERT)
        for index, name in enumerate(names):
            bind_int(insert, 1, index)
            bind_text(insert, 2, name)
            step(insert)
            reset(insert)
        db.exec("commit", None)
        select, _ = db.prepare_v2(SELECT)
        while step(select) == ROW:
            ids += column_int64(select, 0)
            letters += len(column_text(select, 1))
    return ids, letters


def with_builtin(names: list[str]) -> tuple[int, int]:
    ids = letters = 0
    db = sqlite3.connect(":memory:", isolation_level=None)
    db.executescript(CREATE)
    db.executemany(INSERT, enumerate(names))
    db.execute("commit")
    for index, name in db.execute(SELECT):
        ids += index
        letters += len(name)
    db.close()
    return ids, letters


def _check(status: int, wanted: int = 0) -> None:
    if status != wanted:
        raise RuntimeError(f"SQLite failed with {status}")


def _cffi_insert(ffi: FFI, c: Any, statement: Any, names: list[str]) -> None:
    bind_int, bind_text = c.sqlite3_bind_int, c.sqlite3_bind_text
    step, reset = c.sqlite3_step, c.sqlite3_reset
    transient = ffi.cast("void *", -1)
    for index, name in enumerate(names):
        text = name.encode()
        if (
            bind_int(statement, 1, index)
            or bind_text(statement, 2, text, len(text), transient)
            or step(statement) != DONE
            or reset(statement)
        ):
            raise RuntimeError("SQLite failed to insert")


def _cffi_select(ffi: Any, c: Any, statement: Any) -> tuple[int, int]:
    step, column_int64, column_text = c.sqlite3_step, c.sqlite3_column_int64, c.sqlite3_column_text
    string = ffi.string
    ids = letters = 0
    while (status := step(statement)) == ROW:
        ids += column_int64(statement, 0)
        letters += len(string(column_text(statement, 1)).decode())
    _check(status, DONE)
    return ids, letters


def with_cffi(names: list[str]) -> tuple[int, int]:
    ffi = FFI()
    ffi.cdef(PROTOTYPES)
    c: Any = ffi.dlopen("libsqlite3.so.0")
    db, statement = ffi.new("sqlite3 **"), ffi.new("sqlite3_stmt **")
    _check(c.sqlite3_open(b":memory:", db))
    _check(c.sqlite3_exec(db[0], CREATE.encode(), ffi.NULL, ffi.NULL, ffi.NULL))
    _check(c.sqlite3_prepare_v2(db[0], INSERT.encode(), -1, statement, ffi.NULL))
    _cffi_insert(ffi, c, statement[0], names)
    _check(c.sqlite3_finalize(statement[0]))
    _check(c.sqlite3_exec(db[0], b"commit", ffi.NULL, ffi.NULL, ffi.NULL))
    _check(c.sqlite3_prepare_v2(db[0], SELECT.encode(), -1, statement, ffi.NULL))
    totals = _cffi_select(ffi, c, statement[0])
    _check(c.sqlite3_finalize(statement[0]))
    _check(c.sqlite3_close_v2(db[0]))
    return totals
