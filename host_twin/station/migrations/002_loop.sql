-- The loop. `target` is the class, as in clips.

CREATE TABLE rounds (
    id INTEGER PRIMARY KEY,
    target TEXT NOT NULL,
    number INTEGER NOT NULL,
    time_ms INTEGER NOT NULL,
    inputs TEXT NOT NULL,  -- a digest of the labels and the recipe
    candidate TEXT NOT NULL,
    incumbent TEXT,
    test_clips INTEGER NOT NULL,
    test_sources INTEGER NOT NULL,
    incumbent_accuracy REAL NOT NULL,  -- balanced, like the candidate's
    accuracy REAL NOT NULL,
    recall REAL NOT NULL,
    false_alarms REAL NOT NULL,  -- as a share of the negatives
    gain_low REAL NOT NULL,
    gain_high REAL NOT NULL,
    verdict TEXT NOT NULL CHECK (verdict IN ('promoted', 'refused', 'rolled back')),
    UNIQUE (target, number)
);

-- Every recording that a truth sensor asked for, kept or not.
CREATE TABLE takes (
    id INTEGER PRIMARY KEY,
    target TEXT NOT NULL,
    sensor INTEGER NOT NULL REFERENCES sensors,
    time_ms INTEGER NOT NULL,
    seconds REAL NOT NULL,
    score REAL,  -- a negative's highest, if there was a model
    fate TEXT NOT NULL CHECK (fate IN ('positive', 'random', 'mined', 'dropped')),
    round INTEGER REFERENCES rounds  -- the first one after it
);
CREATE INDEX takes_by_time ON takes (target, sensor, time_ms);

-- A clip's side never changes.
CREATE TABLE examples (
    clip INTEGER PRIMARY KEY REFERENCES clips,
    source TEXT NOT NULL,
    day TEXT NOT NULL,  -- empty if unknown
    reserved INTEGER NOT NULL DEFAULT 0,  -- for testing, by whoever brought it
    side TEXT CHECK (side IN ('training', 'test', 'unused')),
    round INTEGER REFERENCES rounds  -- the first that used it
);

CREATE TABLE enrolled (sensor INTEGER PRIMARY KEY REFERENCES sensors, target TEXT NOT NULL);
