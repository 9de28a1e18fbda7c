"""What reports and comparisons need to know of a view beside its columns."""

from array import array
from collections.abc import Collection, Iterator, Sequence
from sqlite3 import Cursor
from typing import Any

from evaltui import records
from evaltui.model import Case
from evaltui.store import cases, listing
from evaltui.store.db import Db, json_text
from evaltui.store.filters import FROM, Where
from evaltui.store.results import COLUMNS
from evaltui.stored import View

_META_SAMPLE = 2000
_CHUNK = 200


def results(db: Db, rows: range, names: Sequence[str]) -> Iterator[Any]:
    """The named columns of `results`, a case at a time."""
    assert set(names) <= set(COLUMNS)
    sql = f"SELECT {', '.join(names)} FROM results WHERE row >= ? AND row < ? ORDER BY row"
    return db.execute(sql, [rows.start, rows.stop])


def rows_with_addition(db: Db, span: tuple[int, int], name: str) -> set[int]:
    sql = "SELECT row FROM additions WHERE row BETWEEN ? AND ? AND name = ?"
    return {row for (row,) in db.execute(sql, [*span, name])}


def rows(db: Db, view: View, reviewer: str) -> list[Sequence[int]]:
    """The view's cases in ascending order, in parts."""
    if not view.filter and view.rows is None:
        return [run.rows for run in sorted(listing.runs_of(db, view), key=lambda run: run.id)]
    return [array("q", sorted(row for (row,) in _select(db, view, reviewer, "r.row")))]


def _select(db: Db, view: View, reviewer: str, wanted: str) -> Cursor:
    where = Where(db, view.filter, listing.runs_of(db, view), reviewer)
    source = FROM if view.filter else "results r"
    sql = f"SELECT {wanted} FROM {source} WHERE {listing.scope(view, where)}"
    return db.execute(sql, where.params)


def texts(db: Db, rows: Sequence[int]) -> Iterator[Case]:
    """`cases.load` without the digests and assessments, which take half of its time."""
    sql = """SELECT c.row, CAST(c.body AS BLOB) FROM json_each(?) j
        CROSS JOIN cases c ON c.row = j.value"""
    for start in range(0, len(rows), _CHUNK):
        some = list(rows[start : start + _CHUNK])
        added = cases.additions(db, some)
        for row, body in db.execute(sql, [json_text(some)]).fetchall():
            yield cases.build(row, body, added[row]).case if row in added else records.decode(body)


def people(db: Db, view: View) -> list[tuple[int, str | None, str | None, float | None]]:
    """Each reviewed case with people's verdict, once for each criterion with its mean score."""
    sql = """SELECT r.row, s.verdict, v.criterion, avg(v.score)
        FROM results r CROSS JOIN standing s ON s.digest = r.digest
        CROSS JOIN verdicts v ON v.digest = s.digest WHERE {} GROUP BY r.row, v.criterion"""
    return _of_reviewed(db, view, "standing", sql)


def people_tags(db: Db, view: View) -> list[tuple[int, str]]:
    sql = """SELECT r.row, m.text FROM results r
        CROSS JOIN marks m ON m.digest = r.digest AND m.kind = 'tag' WHERE {}"""
    return _of_reviewed(db, view, "marks", sql)


def _of_reviewed(db: Db, view: View, table: str, sql: str) -> list[Any]:
    if not db.value(f"SELECT 1 FROM {table} LIMIT 1"):
        return []
    where = Where(db, "", [], "")
    return db.execute(sql.format(listing.scope(view, where)), where.params).fetchall()


def meta_fields(db: Db, rows: range) -> list[str]:
    """The metadata fields of cases from all over a run, the most widespread first."""
    sql = """SELECT m.key FROM json_each(?) j CROSS JOIN results r ON r.row = j.value,
        json_each(r.meta) m GROUP BY m.key ORDER BY count(*) DESC, m.key"""
    some = list(rows[:: len(rows) // _META_SAMPLE + 1])
    return [name for (name,) in db.execute(sql, [json_text(some)])]


def digests(db: Db, span: tuple[int, int], among: Collection[str] | None = None) -> dict[int, str]:
    """Of all a run's cases by their rows, or only of those that are `among` some answers."""
    sql = "SELECT row, digest FROM results WHERE row BETWEEN ? AND ?"
    if among is None:
        return dict(db.execute(sql, span))
    sql += " AND digest IN (SELECT value FROM json_each(?))"
    return dict(db.execute(sql, [*span, json_text(list(among))]))
