"""Counts the words of a text in SQLite: statements, a transaction, a function and an aggregate."""

from typing import Any

import isthmus

TEXT = "the ships go through the canal and the canal goes through the isthmus"

sqlite = isthmus.load("sqlite")
longest: dict[object, str] = {}


def reverse(context: Any, arguments: list[Any]) -> None:
    context.result_text(arguments[0].value_text()[::-1])


def consider(step: Any, arguments: list[Any]) -> None:
    group = step.group()
    longest[group] = max(longest.get(group, ""), arguments[0].value_text(), key=len)


def conclude(context: Any) -> None:
    context.result_text(longest.pop(context.final_group(), ""))


def show(values: list[str], names: list[str]) -> int:
    print(f"{names[0]}: {values[0]}")
    return 0


with sqlite.open(":memory:") as db:
    db.exec("create table words(word text not null)", None)
    insert, _ = db.prepare_v2("insert into words values (?)")
    db.begin()
    for word in TEXT.split():
        insert.bind_text(1, word)
        insert.step()
        insert.reset()
    db.commit()

    db.create_function_v2("reverse", 1, reverse)
    db.create_aggregate("longest", 1, consider, conclude)
    query, _ = db.prepare_v2("select word, count(*) as n from words group by word having n > 1")
    while query.step() == sqlite.ROW:
        print(query.column_text(0), query.column_int64(1))
    db.exec("select reverse(longest(word)) as backwards from words", show)

    try:
        db.exec("insert into words values (null)", None)
    except isthmus.StatusError as error:
        print("refused:", error)

# Closing the connection has finalized its statements.
try:
    query.step()
except isthmus.ClosedError as error:
    print("refused:", error)
