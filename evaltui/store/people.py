"""People's verdicts beside the cases they belong to, for audits, agreement and calibration."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from evaltui.store import listing
from evaltui.store.db import Db, json_text
from evaltui.store.filters import FROM, Where
from evaltui.stored import View

_AMONG = "IN (SELECT value FROM json_each(?))"


class Rating(NamedTuple):
    """One reviewer's verdict in force, on one criterion of one case."""

    row: int
    digest: str
    reviewer: str
    criterion: str | None
    item: int | None
    score: float | None
    passed: bool
    partial: bool
    blind: bool
    drawn: str
    scale: str | None


class Named(NamedTuple):
    row: int
    digest: str
    case_id: str
    repeat: int


def ratings(db: Db, view: View, reviewer: str) -> list[Rating]:
    if not db.value("SELECT 1 FROM standing LIMIT 1"):
        return []
    where = Where(db, view.filter, listing.runs_of(db, view), reviewer)
    sql = f"""SELECT r.row, r.digest, t.reviewer, t.criterion, t.item, t.score, t.verdict = 'pass',
            t.partial, t.blind, t.drawn, t.scale
        FROM {FROM} CROSS JOIN verdicts t ON t.digest = r.digest
        WHERE s.digest IS NOT NULL AND {listing.scope(view, where)} ORDER BY r.row"""
    return list(map(Rating._make, db.execute(sql, where.params)))


def drawn_at_random(db: Db, run_uid: str) -> set[str]:
    """The answers that an audit of this run has reviewed. A later change of mind keeps them in."""
    sql = """SELECT digest FROM live_events WHERE kind = 'verdict' AND instr(body, :uid)
        AND json_extract(body, '$.drawn') = 'random' AND json_extract(body, '$.run_uid') = :uid"""
    return {digest for (digest,) in db.execute(sql, {"uid": run_uid})}


def reviewed_by(db: Db, reviewer: str) -> set[str]:
    sql = "SELECT digest FROM verdicts WHERE reviewer = ? AND NOT partial"
    return {digest for (digest,) in db.execute(sql, [reviewer])}


def names_in_use(db: Db) -> list[tuple[str, str | None]]:
    """Reviewers with their criteria."""
    return db.execute("SELECT DISTINCT reviewer, criterion FROM verdicts ORDER BY 1, 2").fetchall()


def value_counts(
    db: Db, view: View, reviewer: str, score: str
) -> list[tuple[float | None, float, int]]:
    """How many of the view's cases have each value of a score, by their weight."""
    where = Where(db, view.filter, listing.runs_of(db, view), reviewer)
    source = FROM if view.filter else "results r"
    sql = f"""SELECT {_number(where, score)}, r.weight, count(*) FROM {source}
        WHERE {listing.scope(view, where)} GROUP BY 1, 2"""
    return db.execute(sql, where.params).fetchall()


def measured(
    db: Db, view: View, score: str, rows: Sequence[int]
) -> dict[int, tuple[float | None, float, int]]:
    """Each case's value of a score, its weight and the length of its answer."""
    where = Where(db, "", listing.runs_of(db, view), "")
    sql = f"""SELECT r.row, {_number(where, score)}, r.weight, r.output_chars FROM results r
        WHERE {listing.scope(View(rows=tuple(rows)), where)}"""
    return {row[0]: row[1:] for row in db.execute(sql, where.params)}


def _number(where: Where, score: str) -> str:
    if score == "auto":
        return "CASE r.verdict WHEN 'pass' THEN 1 WHEN 'fail' THEN 0 END"
    return where.number(score)


def scores_given(db: Db, rows: Sequence[int]) -> set[str]:
    """The scores that any of these cases has. A run's scales also list some that none has."""
    sql = f"SELECT DISTINCT j.key FROM results r, json_each(r.scores) j WHERE r.row {_AMONG}"
    return {name for (name,) in db.execute(sql, [json_text(list(rows))])}


def named(db: Db, span: tuple[int, int], ids: Iterable[str]) -> list[Named]:
    sql = f"""SELECT row, digest, case_id, repeat FROM results
        WHERE row BETWEEN ? AND ? AND case_id {_AMONG}"""
    return list(map(Named._make, db.execute(sql, [*span, json_text(list(ids))])))


def places(db: Db, digests: Iterable[str]) -> dict[int, str]:
    """Every case that has one of these answers, in any run.

    This reads all of `results`: an index on digests would slow each import.
    """
    sql = f"SELECT row, digest FROM results WHERE digest {_AMONG}"
    return dict(db.execute(sql, [json_text(list(digests))]))
