"""Which stored cases are in the golden set. A mark holds its entry's fingerprint."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from evaltui.store.db import Db, json_text


def mark(db: Db, marks: Iterable[tuple[int, str | None]]) -> None:
    """None takes a row's mark away."""
    with db.write():
        for row, entry in marks:
            if entry is None:
                db.execute("DELETE FROM golden_marks WHERE row = ?", [row])
            else:
                db.execute("REPLACE INTO golden_marks VALUES (?, ?)", [row, entry])


def marks(db: Db, span: tuple[int, int]) -> dict[int, str]:
    return dict(db.execute("SELECT row, entry FROM golden_marks WHERE row BETWEEN ? AND ?", span))


def rows_holding(db: Db, rows: range, choices: Sequence[Sequence[str]]) -> list[int]:
    """The cases whose stored text has every word of any one choice."""
    either = " OR ".join(" AND ".join(["instr(body, ?)"] * len(words)) for words in choices)
    sql = f"SELECT row FROM cases WHERE row >= ? AND row < ? AND ({either})"
    words = [word for choice in choices for word in choice]
    return [row for (row,) in db.execute(sql, [rows.start, rows.stop, *words])]


class MarkedCase(NamedTuple):
    entry: str
    run_id: int
    row: int
    verdict: str  # the automatic one
    reason: str


def marked_cases(db: Db) -> list[MarkedCase]:
    """Oldest first."""
    sql = """SELECT m.entry, r.run, r.row, r.verdict, r.reason
             FROM golden_marks m CROSS JOIN results r ON r.row = m.row ORDER BY m.row"""
    return list(map(MarkedCase._make, db.execute(sql)))


def passed_rows(db: Db, like: Sequence[int]) -> dict[int, list[int]]:
    """For each of `like`, the answers to the same question that a person passed, latest first."""
    sql = """WITH passed AS (
                 SELECT r.row, r.question_hash, max(e.seq) AS seq FROM standing s
                 CROSS JOIN events e ON e.digest = s.digest CROSS JOIN results r ON r.row = e.row
                 WHERE s.verdict = 'pass' AND r.digest = s.digest GROUP BY r.row)
             SELECT own.row, p.row FROM json_each(?) j
             CROSS JOIN results own ON own.row = j.value
             CROSS JOIN passed p ON p.question_hash = own.question_hash ORDER BY p.seq DESC"""
    found: dict[int, list[int]] = {}
    for row, passed in db.execute(sql, [json_text(list(like))]):
        found.setdefault(row, []).append(passed)
    return found
