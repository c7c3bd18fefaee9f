-- The loop's page sums these.

CREATE INDEX takes_by_round ON takes (target, round, fate, seconds, score);
