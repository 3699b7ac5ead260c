"""libraries/sqlite.ffi: statements, transactions, blobs and backups, used well and misused."""

import threading

import pytest
from ownership.hosts import in_each_host, in_python
from ownership.scenario import collect, raises

ENDLESS = "with recursive c(x) as (select 1 union all select x + 1 from c) select {} from c"


def with_table(sqlite, path):
    db = sqlite.open(path)
    db.exec("create table t(a unique, b); insert into t values (1, 'one'), (2, 'two')", None)
    return db


def prepare(db, sql):
    statement, _ = db.prepare_v2(sql)
    return statement


def first_row(db, sql):
    statement = prepare(db, sql)
    statement.step()
    return statement


def ask(db, sql):
    with first_row(db, sql) as statement:
        return statement.column_text(0)


@in_each_host
def test_every_type_is_bound_and_read_back(sqlite):
    row = prepare(sqlite.open(":memory:"), "select ?, ?, ?, ?, ?, ?, ?, ?, :last")
    row.bind_null(1)
    row.bind_int(2, -7)
    row.bind_int64(3, 9223372036854775807)
    row.bind_double(4, 0.5)
    row.bind_text(5, "é\0z")
    row.bind_blob(6, b"\0\xff")
    row.bind_text(7, "")
    row.bind_blob(8, b"")
    row.bind_zeroblob(row.bind_parameter_index(":last"), 3)
    assert row.step() == sqlite.ROW
    types = []
    for column in range(row.column_count()):
        types.append(row.column_type(column))
    assert types == [5, 1, 1, 2, 3, 4, 3, 4, 4]
    assert row.column_text(0) is None
    assert [row.column_int(1), row.column_int64(2)] == [-7, 9223372036854775807]
    assert row.column_double(3) == 0.5
    assert [row.column_text(4), row.column_text(6)] == ["é\0z", ""]
    assert [row.column_blob(5), row.column_blob(7)] == [b"\0\xff", b""]
    assert row.column_blob(8) == b"\0\0\0"
    assert row.step() == sqlite.DONE


@in_each_host
def test_text_survives_a_database_in_utf16(sqlite):
    db = sqlite.open(":memory:")
    db.exec("pragma encoding = 'UTF-16le'; create table t(a); insert into t values ('é!')", None)
    assert ask(db, "select a from t") == "é!"
    assert first_row(db, "select a from t").column_blob(0) == b"\xe9\0!\0"


@in_each_host
def test_a_statement_describes_itself(sqlite):
    db = sqlite.open(":memory:")
    db.exec("create table t(a text)", None)
    statement, tail = db.prepare_v2("select a, :n as b from t; -- more")
    statement.bind_int(1, 5)
    assert tail == " -- more"
    assert prepare(db, tail) is None
    assert statement.sql() == "select a, :n as b from t;"
    assert statement.expanded_sql() == "select a, 5 as b from t;"
    assert [statement.column_name(1), statement.column_decltype(0)] == ["b", "TEXT"]
    assert statement.bind_parameter_name(1) == ":n"
    assert statement.db_handle() is db


@in_each_host
def test_exec_shows_each_row_until_told_to_stop(sqlite):
    db, rows = with_table(sqlite, ":memory:"), []

    def note(values, names):
        rows.append([names[0], values[0], values[1]])
        return len(rows) - 1

    with raises("StatusError", "abort"):
        db.exec("select a, b from t union all select 3, 3", note)
    assert rows == [["a", "1", "one"], ["a", "2", "two"]]


@in_each_host
def test_transactions_commit_and_roll_back(sqlite, folder):
    db, witness = with_table(sqlite, folder + "/db"), sqlite.open(folder + "/db")
    db.begin()
    db.exec("delete from t", None)
    assert [db.changes(), db.get_autocommit()] == [2, 0]
    db.rollback()
    db.begin()
    db.exec("insert into t values (3, 'three')", None)
    assert ask(witness, "select count(*) from t") == "2"
    db.commit()
    assert ask(witness, "select count(*) from t") == "3"
    assert db.last_insert_rowid() == 3


@in_each_host
def test_failures_carry_sqlites_code_and_message(sqlite, folder):
    with raises("StatusError", "unable to open") as failure:
        sqlite.open_v2(folder + "/missing", sqlite.OPEN_READONLY)
    assert failure.code == sqlite.CANTOPEN
    db = with_table(sqlite, ":memory:")
    with raises("StatusError", "syntax error"):
        db.prepare_v2("selec")
    with raises("StatusError", "UNIQUE constraint failed: t.a") as failure:
        first_row(db, "insert into t values (1, 1)")
    assert failure.code == sqlite.CONSTRAINT
    with raises("StatusError", "out of range"):
        prepare(db, "select 1").bind_int(1, 1)


@in_each_host
def test_sql_is_never_cut_short_at_a_nul(sqlite):
    db = with_table(sqlite, ":memory:")
    with raises("ValueError", "NUL"):
        db.exec("delete from t\0 where a = 1", None)
    assert ask(db, "select count(*) from t") == "2"


@in_each_host
def test_a_column_needs_a_row_and_a_valid_index(sqlite):
    statement = prepare(sqlite.open(":memory:"), "select 1")
    with raises("ValueError", "requires"):
        statement.column_int64(0)
    statement.step()
    for read in [sqlite.column_text, sqlite.column_blob, sqlite.column_value, sqlite.column_name]:
        for column in [-1, 1]:
            with raises("ValueError", "requires"):
                read(statement, column)


@in_each_host
def test_stale_and_wrong_handles_are_refused(sqlite):
    db = with_table(sqlite, ":memory:")
    stale = prepare(db, "select 1")
    stale.close()
    other_row = first_row(db, "select 2")
    with raises("ClosedError"):
        stale.column_int(0)
    with raises("TypeError", "Stmt", "Db"):
        sqlite.step(db)
    assert other_row.column_int(0) == 2


@in_each_host
def test_a_columns_value_lasts_until_the_next_step(sqlite):
    db = with_table(sqlite, ":memory:")
    rows, echo = first_row(db, "select b from t"), prepare(db, "select ?")
    value = rows.column_value(0)
    echo.bind_value(1, value)
    rows.step()
    with raises("ClosedError"):
        value.value_text()
    echo.step()
    assert echo.column_text(0) == "one"


@in_each_host
def test_bindings_cannot_be_cleared_under_a_row(sqlite):
    statement = prepare(sqlite.open(":memory:"), "select ?")
    statement.bind_text(1, "x" * 5000)
    statement.step()
    with raises("ValueError", "requires"):
        statement.clear_bindings()
    statement.reset()
    statement.clear_bindings()
    assert statement.expanded_sql() == "select NULL"


@in_each_host
def test_a_blob_is_read_and_written_in_pieces(sqlite):
    db = with_table(sqlite, ":memory:")
    db.exec("update t set b = zeroblob(a * 4)", None)
    blob = db.blob_open("main", "t", "b", 1, 1)
    blob.blob_write(b"ab", 1)
    assert blob.blob_read(4, 0) == b"\0ab\0"
    with raises("StatusError"):
        blob.blob_write(b"ab", 3)
    with raises("ValueError"):
        blob.blob_read(-1, 0)
    blob.blob_reopen(2)
    assert blob.blob_bytes() == 8
    db.exec("delete from t where a = 2", None)
    with raises("StatusError") as failure:
        blob.blob_read(1, 0)
    assert failure.code == sqlite.ABORT
    blob.blob_close()
    with raises("StatusError", "no such rowid"):
        db.blob_open("main", "t", "b", 9, 0)


@in_each_host
def test_a_backup_copies_a_database_in_steps(sqlite):
    source, target = with_table(sqlite, ":memory:"), sqlite.open(":memory:")
    with raises("StatusError", "unknown database"):
        target.backup_init(source, "missing")
    backup = target.backup_init(source, "main")
    assert backup.backup_step(1) == sqlite.OK
    assert backup.backup_remaining() == backup.backup_pagecount() - 1
    source.exec("insert into t values (3, 'three')", None)
    assert backup.backup_step(-1) == sqlite.DONE
    backup.backup_finish()
    assert ask(target, "select group_concat(b) from t") == "one,two,three"


@in_each_host
def test_a_backups_target_is_refused_until_it_ends(sqlite):
    source, target = with_table(sqlite, ":memory:"), sqlite.open(":memory:")
    earlier, backup = prepare(target, "select 1"), target.backup_init(source, "main")
    backup.backup_step(1)
    with raises("BusyError", "Backup"):
        target.exec("begin; rollback", None)
    with raises("BusyError", "Backup"):
        earlier.step()
    source.close()
    assert backup.closed
    assert ask(target, "select count(*) from sqlite_master") == "0"


def leave_everything_open(sqlite):
    db = with_table(sqlite, ":memory:")
    rows = first_row(db, "select b from t")
    db.create_function_v2("f", 0, lambda context, arguments: rows.expanded_sql())
    copy = sqlite.open(":memory:").backup_init(db, "main")
    return [db, rows, db.blob_open("main", "t", "b", 1, 0), rows.column_value(0), copy]


@in_each_host
def test_sqlite_has_all_its_memory_back_after_a_close_or_a_collection(sqlite):
    before = sqlite.memory_used()
    handles = leave_everything_open(sqlite)
    assert sqlite.memory_used() > before
    handles[0].close()
    for handle in handles:
        assert handle.closed
    leave_everything_open(sqlite)
    with raises("StatusError"):
        sqlite.open("/no/such/folder/db")
    collect()
    assert sqlite.memory_used() == before


@pytest.mark.threads
@in_python
def test_interrupt_does_not_wait_for_the_query(sqlite):
    db, running = sqlite.open(":memory:"), threading.Event()
    db.create_function_v2("mark", 0, lambda context, arguments: running.set())
    canceller = threading.Thread(target=lambda: running.wait() and db.interrupt())
    canceller.start()
    with raises("StatusError", "interrupted"):
        db.exec(ENDLESS.format("count(mark())"), None)
    canceller.join()


@pytest.mark.threads
@in_python
def test_threads_share_a_connection_that_has_no_mutex_of_its_own(sqlite):
    db = sqlite.open_v2(":memory:", sqlite.OPEN_READWRITE | sqlite.OPEN_NOMUTEX)
    db.exec("create table t(a)", None)
    db.create_function_v2("f", 1, lambda context, arguments: context.result_value(arguments[0]))

    def insert():
        statement = prepare(db, "insert into t values (f(?))")
        for number in range(300):
            statement.bind_int(1, number)
            statement.step()
            statement.reset()

    threads = [threading.Thread(target=insert) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert ask(db, "select sum(a) from t") == str(3 * sum(range(300)))


@in_each_host
def test_a_misuse_does_not_show_an_earlier_failures_message(sqlite):
    db = sqlite.open(":memory:")
    with raises("StatusError", "syntax error"):
        db.exec("selec", None)
    with raises("StatusError", "misuse"):
        db.create_function_v2("f", 100000, lambda context, arguments: None)
