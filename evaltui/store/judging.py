"""What model calls leave behind: cached replies, a run's answers, batches, pairwise verdicts."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import msgspec

from evaltui.store.db import Db, json_text
from evaltui.stored import span


def reply(db: Db, key: str) -> str | None:
    found: str | None = db.value("SELECT body FROM replies WHERE key = ?", [key])
    return found


def save_replies(db: Db, replies: Iterable[tuple[str, object]]) -> None:
    with db.write():
        rows = ((key, json_text(body)) for key, body in replies)
        db.many("INSERT OR REPLACE INTO replies VALUES (?, ?)", rows)


def answers(db: Db, job: str) -> dict[str, bytes]:
    return dict(db.execute("SELECT key, CAST(body AS BLOB) FROM answers WHERE job = ?", [job]))


def save_answer(db: Db, job: str, key: str, body: bytes) -> None:
    with db.write():
        sql = "INSERT OR REPLACE INTO answers VALUES (?, ?, CAST(? AS TEXT))"
        db.execute(sql, [job, key, body])


def forget_answers(db: Db, job: str) -> None:
    with db.write():
        db.execute("DELETE FROM answers WHERE job = ?", [job])


class Batch(NamedTuple):
    id: str
    route: str
    keys: list[str]


def open_batches(db: Db, server: str, model: str) -> list[Batch]:
    sql = "SELECT id, route, keys FROM batches WHERE server = ? AND model = ? ORDER BY rowid"
    found = db.execute(sql, [server, model])
    return [Batch(name, route, msgspec.json.decode(keys)) for name, route, keys in found]


def add_batch(db: Db, server: str, model: str, batch: Batch) -> None:
    with db.write():
        row = [batch.id, server, model, batch.route, json_text(batch.keys)]
        db.execute("INSERT OR REPLACE INTO batches VALUES (?, ?, ?, ?, ?)", row)


def close_batch(db: Db, server: str, batch_id: str) -> None:
    with db.write():
        db.execute("DELETE FROM batches WHERE server = ? AND id = ?", [server, batch_id])


def current_version(db: Db, run_id: int, name: str) -> str | None:
    sql = "SELECT version FROM judge_versions WHERE run = ? AND name = ? AND current"
    found: str | None = db.value(sql, [run_id, name])
    return found


def version_number(db: Db, run_id: int, name: str, version: str) -> int:
    """Counts from 1, in the order in which versions were first asked about."""
    where = {"run": run_id, "name": name, "version": version}
    same = "FROM judge_versions WHERE run = :run AND name = :name"
    with db.write():
        sql = f"""INSERT OR IGNORE INTO judge_versions (run, name, version, number)
                  SELECT :run, :name, :version, count(*) + 1 {same}"""
        db.execute(sql, where)
        return int(db.value(f"SELECT number {same} AND version = :version", where))


def make_current(db: Db, run_id: int, name: str, version: str) -> None:
    with db.write():
        version_number(db, run_id, name, version)
        sql = "UPDATE judge_versions SET current = (version = ?) WHERE run = ? AND name = ?"
        db.execute(sql, [version, run_id, name])


def rows_with_score(db: Db, run_id: int, name: str) -> list[int]:
    """Also those with a part of it, `name.criterion`."""
    sql = """SELECT row FROM results r WHERE row BETWEEN ? AND ? AND EXISTS (
                 SELECT 1 FROM json_each(r.scores) WHERE key = ? OR instr(key, ?) = 1)"""
    return [row for (row,) in db.execute(sql, [*span(run_id), name, f"{name}."])]


def notes(db: Db) -> dict[str, str]:
    """What reviewers wrote, by digest."""
    found: dict[str, list[str]] = {}
    sql = "SELECT digest, text FROM marks WHERE kind = 'note' ORDER BY reviewer"
    for digest, text in db.execute(sql):
        found.setdefault(digest, []).append(text)
    return {digest: "\n".join(texts) for digest, texts in found.items()}


class PairVerdict(NamedTuple):
    outcome: int | None  # for the new run: 1 a win, 0 a tie, -1 a loss; None is unscored
    flipped: bool | None  # None where the judge did not give both verdicts, as for equal answers
    explanation: str
    version: str


PairVerdicts = dict[tuple[str, str], PairVerdict]  # by the digests of the base and the new case


def pairwise(db: Db, base_id: int, new_id: int) -> dict[str, PairVerdicts]:
    """By rubric, whichever way round the runs were judged. A rubric has just one version."""
    found: dict[str, PairVerdicts] = {}
    sql = """SELECT rubric, older_digest, newer_digest, outcome, flipped, explanation, version
             FROM pairwise WHERE older = ? AND newer = ?"""
    for rubric, older, newer, outcome, flipped, *rest in db.execute(sql, sorted([base_id, new_id])):
        verdict = PairVerdict(outcome, None if flipped is None else bool(flipped), *rest)
        digests, verdict = _oriented((older, newer), verdict, base_id > new_id)
        found.setdefault(rubric, {})[digests] = verdict
    return found


def save_pairwise(
    db: Db,
    base_id: int,
    new_id: int,
    rubric: str,
    verdicts: Sequence[tuple[tuple[str, str], PairVerdict]],
) -> None:
    """Verdicts of another version make way. Their replies stay in the cache."""
    runs = sorted([base_id, new_id])
    oriented = [_oriented(*verdict, base_id > new_id) for verdict in verdicts]
    with db.write():
        same = "FROM pairwise WHERE older = ? AND newer = ? AND rubric = ?"
        kept = db.value(f"SELECT version {same} LIMIT 1", [*runs, rubric])
        if verdicts and kept != verdicts[0][1].version:
            db.execute(f"DELETE {same}", [*runs, rubric])
        db.many(
            "INSERT OR REPLACE INTO pairwise VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                (*runs, rubric, *digests, v.version, v.outcome, v.flipped, v.explanation)
                for digests, v in oriented
            ),
        )


def _oriented(
    digests: tuple[str, str], verdict: PairVerdict, swap: bool
) -> tuple[tuple[str, str], PairVerdict]:
    if not swap:
        return digests, verdict
    return (digests[1], digests[0]), verdict._replace(outcome=verdict.outcome and -verdict.outcome)


def pair_keys(db: Db, run_id: int) -> list[tuple[str | None, int, int]]:
    """Of a checked run, in its order."""
    sql = """SELECT author_id, question_hash, context_hash FROM results
             WHERE row BETWEEN ? AND ? ORDER BY row"""
    return db.execute(sql, span(run_id)).fetchall()
