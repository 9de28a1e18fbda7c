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
