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
