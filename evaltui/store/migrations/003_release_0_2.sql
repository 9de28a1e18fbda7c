-- The scale that a score was given on, such as 1-3. Null where its review does not say.
ALTER TABLE verdicts ADD COLUMN scale TEXT;

-- People's verdict is now the majority's, as in `stored.team_verdict`. It was any one fail.
UPDATE standing SET verdict = 'pass' WHERE verdict = 'fail' AND digest IN (
    SELECT digest FROM (
        SELECT digest, max(verdict = 'fail') AS failed, max(verdict = 'pass' AND NOT partial) AS full
        FROM verdicts GROUP BY digest, reviewer
    )
    GROUP BY digest HAVING total(full AND NOT failed) > total(failed)
);

-- The scores whose bar a person set for this very run. The others in `bars` were remembered.
ALTER TABLE runs ADD COLUMN named_bars TEXT NOT NULL DEFAULT '[]';

-- What keeps an unchecked case from a verdict, as in `checks.verdict.causes`. Else null.
ALTER TABLE results ADD COLUMN missing TEXT;
CREATE INDEX results_missing ON results (run, missing) WHERE missing IS NOT NULL;

-- The keys of its failures that the digest does not cover, as in `checks.verdict.breaches`.
ALTER TABLE results ADD COLUMN breaches TEXT;
CREATE INDEX results_breaches ON results (digest) WHERE breaches IS NOT NULL;

-- The answer declines, or says that it lacks the information.
ALTER TABLE results ADD COLUMN refused INTEGER NOT NULL DEFAULT 0;

-- The scores that are words, by name.
ALTER TABLE results ADD COLUMN grades TEXT NOT NULL DEFAULT '{}';

-- Of an agent's run, and else null: how many steps it has, and JSON lists of the tools that it
-- called and of its marked calls. A marked call is a check, a space and a tool.
ALTER TABLE results ADD COLUMN steps INTEGER;
ALTER TABLE results ADD COLUMN tools TEXT;
ALTER TABLE results ADD COLUMN marked_calls TEXT;

-- Users' checks. An outcome is kept by the check's version and a hash of the case, for any run.
ALTER TABLE runs ADD COLUMN checks TEXT NOT NULL DEFAULT '[]';
CREATE TABLE check_outcomes (
    version TEXT NOT NULL,
    key INTEGER NOT NULL,
    outcome TEXT NOT NULL,
    PRIMARY KEY (version, key)
) WITHOUT ROWID;

-- 1 if a user's check has yet to run on the case, 2 if one broke on it. Else null.
ALTER TABLE results ADD COLUMN owed INTEGER;
CREATE INDEX results_owed ON results (run, severity DESC) WHERE owed = 1;

-- For people's own queries, as docs/sql.md describes them. Later versions only add columns.
CREATE VIEW v_cases AS
SELECT r.row AS case_key, n.name AS run, r.case_id AS id, r.repeat,
    json_extract(c.body, '$.input') AS input, json_extract(c.body, '$.output') AS output,
    coalesce(s.verdict, r.verdict) AS verdict, r.verdict AS auto_verdict, r.severity, r.reason,
    r.model, r.prompt_version, datetime(r.time, 'unixepoch') AS time, r.latency_ms, r.cost,
    r.feedback, r.weight AS sample_weight, r.tags, r.meta, r.digest
FROM results r
JOIN run_names n ON n.id = r.run
JOIN cases c ON c.row = r.row
-- As STANDING in store/filters.py.
LEFT JOIN standing s ON s.digest = r.digest AND (
    r.breaches IS NULL OR s.verdict IS NOT 'pass' OR EXISTS (
        SELECT 1 FROM live_events e WHERE e.digest = r.digest AND e.kind IN ('verdict', 'ruling')
        AND json_extract(e.body, '$.verdict') = 'pass' AND NOT EXISTS (
            SELECT value FROM json_each(r.breaches)
            EXCEPT SELECT value FROM json_each(coalesce(json_extract(e.body, '$.data.breaches'),
    (SELECT coalesce(o.breaches, '[]') FROM results o WHERE o.row = e.row),
    (SELECT o.breaches FROM results o WHERE o.digest = e.digest AND o.breaches IS NOT NULL
        AND o.case_id = json_extract(e.body, '$.case_id') ORDER BY o.row), '[]')))));

CREATE VIEW run_names AS
SELECT id, CASE WHEN id = max(id) OVER (PARTITION BY name) THEN name
    ELSE name || '@' || row_number() OVER (PARTITION BY name ORDER BY id) END AS name
FROM runs;

CREATE VIEW v_scores AS
SELECT r.row AS case_key, n.name AS run, r.case_id AS id, score.key AS name, score.value
FROM results r JOIN run_names n ON n.id = r.run, json_each(r.scores) score;

CREATE VIEW v_findings AS
SELECT r.row AS case_key, n.name AS run, r.case_id AS id,
    json_extract(f.value, '$.check') AS check_name, json_extract(f.value, '$.message') AS message,
    json_extract(f.value, '$.field') AS field,
    coalesce(json_extract(f.value, '$.index'), 0) AS field_index,
    coalesce(json_extract(f.value, '$.start'), 0) AS span_start,
    coalesce(json_extract(f.value, '$.end'), 0) AS span_end,
    coalesce(json_extract(f.value, '$.quiet'), 0) AS quiet
FROM results r JOIN run_names n ON n.id = r.run, json_each(r.assessment, '$.findings') f
WHERE json_extract(f.value, '$.dismissed') IS NULL;

CREATE VIEW v_reviews AS
SELECT r.row AS case_key, n.name AS run, r.case_id AS id,
    v.reviewer, v.criterion, v.item, v.score, v.verdict, v.blind, v.drawn
FROM results r JOIN run_names n ON n.id = r.run JOIN verdicts v ON v.digest = r.digest;
-- What a judge's version was told and how it has fared, as in `store.judging.Version`.
ALTER TABLE judge_versions ADD COLUMN wording TEXT;
ALTER TABLE judge_versions ADD COLUMN passing REAL;
ALTER TABLE judge_versions ADD COLUMN created REAL NOT NULL DEFAULT 0;
ALTER TABLE judge_versions ADD COLUMN adopted INTEGER NOT NULL DEFAULT 0;
ALTER TABLE judge_versions ADD COLUMN repeated INTEGER NOT NULL DEFAULT 0;
ALTER TABLE judge_versions ADD COLUMN steady INTEGER NOT NULL DEFAULT 0;
UPDATE judge_versions SET adopted = CASE WHEN current THEN 1000 ELSE number END WHERE version != '';

-- Answers that someone read while improving a judge. They cannot test a later version of it.
CREATE TABLE judge_reads (
    name TEXT NOT NULL,
    digest TEXT NOT NULL,
    at REAL NOT NULL,
    PRIMARY KEY (name, digest)
) WITHOUT ROWID;


-- Read whenever a case's tags are, since a failure mode can be renamed.
CREATE INDEX events_modes ON events (at, uid) WHERE kind = 'mode';
