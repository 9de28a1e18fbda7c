"""What model calls leave behind: cached replies, a run's answers, batches, pairwise verdicts."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import msgspec

from evaltui.store.db import Db, json_text
from evaltui.stored import span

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


class Version(NamedTuple):
    """One model with one wording, as it has graded one run."""

    run: int
    name: str
    version: str  # empty for the file's own score of that name
    number: int  # from 1, in the order in which they were first used
    current: bool = False  # its grades decide verdicts
    wording: str | None = None  # as JSON; 0.1.0 kept none
    passing: float | None = None
    created: float = 0.0
    adopted: int = 0  # rises each time one is put in force; 0 if it never was, or was left
    repeated: int = 0  # cases that it has graded several times
    steady: int = 0  # those of them on which its verdict never changed


def versions(db: Db, run_id: int, name: str | None = None) -> list[Version]:
    """Raw, since the app asks as it opens."""
    sql = f"""SELECT {", ".join(Version._fields)} FROM judge_versions
        WHERE run = ? AND name = coalesce(?, name) ORDER BY name, number"""
    return list(map(Version._make, db.execute(sql, [run_id, name])))


def current_version(db: Db, run_id: int, name: str) -> str | None:
    return next((each.version for each in versions(db, run_id, name) if each.current), None)


def save_version(db: Db, version: Version) -> None:
    with db.write():
        db.table("judge_versions").insert(version._asdict(), replace=True)


def rows_with_score(db: Db, run_id: int, name: str, scored: bool = False) -> list[int]:
    """Also those with a part of it, `name.criterion`. `scored` asks for a value of its own."""
    has = "key = :name AND value IS NOT NULL" if scored else "key = :name OR instr(key, :part) = 1"
    sql = f"""SELECT row FROM results r WHERE row BETWEEN :first AND :last
        AND EXISTS (SELECT 1 FROM json_each(r.scores) WHERE {has})"""
    first, last = span(run_id)
    named = {"first": first, "last": last, "name": name, "part": f"{name}."}
    return [row for (row,) in db.execute(sql, named)]


def mark_read(db: Db, name: str, digest: str, at: float) -> None:
    db.many("INSERT OR IGNORE INTO judge_reads VALUES (?, ?, ?)", [(name, digest, at)])


def read_before(db: Db, name: str, at: float) -> set[str]:
    sql = "SELECT digest FROM judge_reads WHERE name = ? AND at < ?"
    return {digest for (digest,) in db.execute(sql, [name, at])}


def written_about(db: Db) -> set[str]:
    """The answers that have ever had a note, or were promoted."""
    sql = "SELECT digest FROM events WHERE kind IN ('note', 'golden')"
    return {digest for (digest,) in db.execute(sql)}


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
