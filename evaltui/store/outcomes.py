"""What users' checks have said, by the check's version and the case's content."""

from collections.abc import Iterable, Sequence

from evaltui.store.db import Db, json_text

# The values of `results.owed`.
NOT_RUN, BROKE = 1, 2


def get(db: Db, version: str, keys: Sequence[int]) -> dict[int, bytes]:
    sql = """SELECT o.key, CAST(o.outcome AS BLOB) FROM json_each(?) j
             CROSS JOIN check_outcomes o ON o.version = ? AND o.key = j.value"""
    return dict(db.execute(sql, [json_text(keys), version]))


def save(db: Db, version: str, found: Iterable[tuple[int, bytes]]) -> None:
    sql = "REPLACE INTO check_outcomes VALUES (?, ?, CAST(? AS TEXT))"
    db.many(sql, ((version, key, outcome) for key, outcome in sorted(found)))


def score_range(db: Db, version: str) -> list[float]:
    """The least and the greatest number among some of its outcomes. Empty if it gave none."""
    sql = """SELECT min(score), max(score) FROM (SELECT json_extract(outcome, '$.score') AS score
             FROM check_outcomes WHERE version = ? LIMIT 5000)"""
    return [end for end in db.execute(sql, [version]).fetchone() if end is not None]


def retry_broken(db: Db, run_id: int, versions: Sequence[str]) -> None:
    """An error may have been the moment's, so it is kept only until the next import."""
    sql = """DELETE FROM check_outcomes
             WHERE version = ? AND json_extract(outcome, '$.error') IS NOT NULL"""
    with db.write():
        db.many(sql, [(version,) for version in versions])
        db.execute(
            f"UPDATE results SET owed = {NOT_RUN} WHERE run = ? AND owed = {BROKE}", [run_id]
        )


def waiting(db: Db, run_id: int, most: int = -1) -> list[int]:
    """The rows on which a check has yet to run, worst first."""
    sql = f"""SELECT row FROM results INDEXED BY results_owed WHERE run = ? AND owed = {NOT_RUN}
              ORDER BY severity DESC LIMIT ?"""
    return [row for (row,) in db.execute(sql, [run_id, most])]


def sweep(db: Db) -> None:
    """Delete the outcomes of the versions that no run uses."""
    sql = """DELETE FROM check_outcomes WHERE version NOT IN
             (SELECT json_extract(value, '$.version') FROM runs, json_each(runs.checks))"""
    with db.write():
        db.execute(sql)
