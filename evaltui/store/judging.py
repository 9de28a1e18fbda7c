"""What model calls leave behind: cached replies, a run's answers, batches, pairwise verdicts."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import msgspec

from evaltui.store.db import Db, json_text
from evaltui.stored import span

_SAME_SCORE = "run = ? AND name = ?"
_SAME_RUNS = "older = ? AND newer = ?"


def reply(db: Db, key: str) -> str | None:
    """Raw, since an estimate asks this of every case."""
    found: str | None = db.value("SELECT body FROM replies WHERE key = ?", [key])
    return found


def save_replies(db: Db, replies: Iterable[tuple[str, object]]) -> None:
    rows = ({"key": key, "body": json_text(body)} for key, body in replies)
    with db.write():
        db.table("replies").insert_all(rows, replace=True)


def answers(db: Db, job: str) -> dict[str, bytes]:
    rows = db.table("answers").rows_where("job = ?", [job])
    return {row["key"]: row["body"].encode() for row in rows}


def save_answer(db: Db, job: str, key: str, body: bytes) -> None:
    with db.write():
        db.table("answers").insert({"job": job, "key": key, "body": body.decode()}, replace=True)


def forget_answers(db: Db, job: str) -> None:
    with db.write():
        db.table("answers").delete_where("job = ?", [job])


class OpenBatch(NamedTuple):
    id: str
    route: str
    keys: list[str]


def open_batches(db: Db, server: str, model: str) -> list[OpenBatch]:
    rows = db.table("batches").rows_where("server = ? AND model = ?", [server, model], "rowid")
    return [OpenBatch(row["id"], row["route"], msgspec.json.decode(row["keys"])) for row in rows]


def add_batch(db: Db, server: str, model: str, batch: OpenBatch) -> None:
    row = {"server": server, "model": model, **batch._asdict()}
    with db.write():
        db.table("batches").insert(row, replace=True)


def close_batch(db: Db, server: str, batch_id: str) -> None:
    with db.write():
        db.table("batches").delete_where("server = ? AND id = ?", [server, batch_id])


def current_version(db: Db, run_id: int, name: str) -> str | None:
    sql = f"SELECT version FROM judge_versions WHERE {_SAME_SCORE} AND current"
    version: str | None = db.value(sql, [run_id, name])
    return version


def version_number(db: Db, run_id: int, name: str, version: str) -> int:
    """Counts from 1, in the order in which versions were first asked about."""
    with db.write():
        sql = f"SELECT version, number FROM judge_versions WHERE {_SAME_SCORE}"
        numbers: dict[str, int] = dict(db.execute(sql, [run_id, name]))
        if version not in numbers:
            numbers[version] = len(numbers) + 1
            row = {"run": run_id, "name": name, "version": version, "number": numbers[version]}
            db.table("judge_versions").insert(row)
    return numbers[version]


def make_current(db: Db, run_id: int, name: str, version: str) -> None:
    with db.write():
        version_number(db, run_id, name, version)
        sql = f"UPDATE judge_versions SET current = (version = ?) WHERE {_SAME_SCORE}"
        db.execute(sql, [version, run_id, name])


def rows_with_score(db: Db, run_id: int, name: str) -> list[int]:
    """Also those with a part of it, `name.criterion`."""
    sql = """SELECT row FROM results r WHERE row BETWEEN ? AND ? AND EXISTS (
                 SELECT 1 FROM json_each(r.scores) WHERE key = ? OR instr(key, ?) = 1)"""
    return [row for (row,) in db.execute(sql, [*span(run_id), name, f"{name}."])]


def notes(db: Db) -> dict[str, str]:
    """What reviewers wrote, by digest."""
    written = "SELECT digest, text FROM marks WHERE kind = 'note' ORDER BY digest, reviewer"
    sql = f"SELECT digest, group_concat(text, char(10)) FROM ({written}) GROUP BY digest"
    return dict(db.execute(sql))


class PairVerdict(NamedTuple):
    outcome: int | None  # for the new run: 1 a win, 0 a tie, -1 a loss; None is unscored
    flipped: bool | None  # None where the judge did not give both verdicts, as for equal answers
    explanation: str
    version: str


PairVerdicts = dict[tuple[str, str], PairVerdict]  # by the digests of the base and the new case


def pairwise(db: Db, base_id: int, new_id: int) -> dict[str, PairVerdicts]:
    """By rubric, whichever way round the runs were judged. A rubric has just one version."""
    found: dict[str, PairVerdicts] = {}
    for row in db.table("pairwise").rows_where(_SAME_RUNS, sorted([base_id, new_id])):
        digests = row["older_digest"], row["newer_digest"]
        flipped = None if row["flipped"] is None else bool(row["flipped"])
        verdict = PairVerdict(row["outcome"], flipped, row["explanation"], row["version"])
        digests, verdict = _oriented(digests, verdict, swap=base_id > new_id)
        found.setdefault(row["rubric"], {})[digests] = verdict
    return found


def save_pairwise(
    db: Db,
    base_id: int,
    new_id: int,
    rubric: str,
    verdicts: Sequence[tuple[tuple[str, str], PairVerdict]],
) -> None:
    """Verdicts of another version make way. Their replies stay in the cache."""
    older, newer = sorted([base_id, new_id])
    rows = []
    for digests, verdict in verdicts:
        (older_digest, newer_digest), verdict = _oriented(digests, verdict, swap=base_id > new_id)
        pair = {"older_digest": older_digest, "newer_digest": newer_digest}
        rows.append({"older": older, "newer": newer, "rubric": rubric, **pair, **verdict._asdict()})
    table, same_rubric = db.table("pairwise"), f"{_SAME_RUNS} AND rubric = ?"
    with db.write():
        kept = next(table.rows_where(same_rubric, [older, newer, rubric], limit=1), None)
        if kept and rows and kept["version"] != rows[0]["version"]:
            table.delete_where(same_rubric, [older, newer, rubric])
        table.insert_all(rows, replace=True)


def _oriented(
    digests: tuple[str, str], verdict: PairVerdict, swap: bool
) -> tuple[tuple[str, str], PairVerdict]:
    if not swap:
        return digests, verdict
    return (digests[1], digests[0]), verdict._replace(outcome=verdict.outcome and -verdict.outcome)
