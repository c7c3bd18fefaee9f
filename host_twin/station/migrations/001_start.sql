-- Times named _ms are Unix milliseconds. Those named _s count from the start of a stream, a file or a clip.

CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

CREATE TABLE sessions (hash BLOB PRIMARY KEY, expires_ms INTEGER NOT NULL) WITHOUT ROWID;

CREATE TABLE alarms (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    key TEXT NOT NULL UNIQUE,
    text TEXT NOT NULL,
    link TEXT NOT NULL,
    times INTEGER NOT NULL DEFAULT 1,
    raised_ms INTEGER NOT NULL
);

CREATE TABLE models (checksum TEXT PRIMARY KEY, label TEXT NOT NULL, file BLOB NOT NULL);

CREATE TABLE classes (name TEXT PRIMARY KEY) WITHOUT ROWID;

CREATE TABLE sensors (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE COLLATE NOCASE,
    token_hash BLOB UNIQUE,  -- null once revoked, and for a source of imports
    seen_ms INTEGER,
    due_ms INTEGER,  -- with no report by then, it is offline
    deaf INTEGER NOT NULL DEFAULT 0,
    fault TEXT,
    skipped INTEGER NOT NULL DEFAULT 0,  -- records that could not be used
    orders TEXT NOT NULL DEFAULT '{}',  -- JSON, added to every reply
    status TEXT NOT NULL DEFAULT '{}'  -- JSON, as last reported
);

CREATE TABLE streams (
    sensor INTEGER NOT NULL REFERENCES sensors,
    stream TEXT NOT NULL,
    origin_ms INTEGER NOT NULL,
    PRIMARY KEY (sensor, stream)
) WITHOUT ROWID;

-- In events, heard and clips, `time_ms` is the time of arrival for as long as `timed` is 0.
CREATE TABLE events (
    id INTEGER PRIMARY KEY,
    sensor INTEGER NOT NULL REFERENCES sensors,
    key TEXT NOT NULL,
    stream TEXT NOT NULL,
    time_ms INTEGER NOT NULL,
    timed INTEGER NOT NULL,
    ended INTEGER NOT NULL,
    model TEXT,
    file TEXT,
    start_s REAL NOT NULL,
    end_s REAL NOT NULL,
    confirmed_s REAL NOT NULL,
    label TEXT NOT NULL,
    score REAL NOT NULL,
    sweep_score REAL NOT NULL,
    active_s REAL NOT NULL,
    peak_margin_db REAL NOT NULL,
    laeq_db REAL NOT NULL,
    lamax_db REAL NOT NULL,
    clipped INTEGER NOT NULL,
    repeat INTEGER NOT NULL,
    reason TEXT,
    UNIQUE (sensor, key)
);
CREATE INDEX events_by_time ON events (time_ms);
CREATE INDEX events_by_sensor ON events (sensor, time_ms);
CREATE INDEX events_untimed ON events (sensor, stream) WHERE NOT timed;

CREATE TABLE heard (
    sensor INTEGER NOT NULL REFERENCES sensors,
    key TEXT NOT NULL,
    stream TEXT NOT NULL,
    time_ms INTEGER NOT NULL,
    timed INTEGER NOT NULL,
    label TEXT NOT NULL,  -- the class that was listened for
    start_s REAL NOT NULL,
    end_s REAL NOT NULL,
    PRIMARY KEY (sensor, key)
) WITHOUT ROWID;
CREATE INDEX heard_by_time ON heard (sensor, time_ms);
CREATE INDEX heard_untimed ON heard (sensor, stream) WHERE NOT timed;

-- Sums of events and heard, as in host_twin.reporting. Sensor 0 is all sensors together.
CREATE TABLE slots (
    label TEXT NOT NULL,
    sensor INTEGER NOT NULL,
    number INTEGER NOT NULL,
    sirens INTEGER NOT NULL,
    repeats INTEGER NOT NULL,
    recorded_s REAL NOT NULL,
    siren_s REAL NOT NULL,
    exposure REAL NOT NULL,
    lamax_db REAL,
    PRIMARY KEY (label, sensor, number)
) WITHOUT ROWID;

CREATE TABLE clips (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,  -- random, so that an address says nothing about the clip
    sensor INTEGER NOT NULL REFERENCES sensors,
    key TEXT NOT NULL,  -- its event's, if it has one
    time_ms INTEGER NOT NULL,
    timed INTEGER NOT NULL,
    samples INTEGER NOT NULL,
    kept INTEGER NOT NULL DEFAULT 1,  -- whether `audio` still has it
    stored_ms INTEGER NOT NULL,
    target TEXT NOT NULL,  -- the class that the labelling page asks about
    origin TEXT NOT NULL,  -- why it was recorded
    request INTEGER,  -- the id of the recording request that it answers
    opinion TEXT,  -- what something other than the detector took it for
    parity TEXT,
    priority REAL NOT NULL,  -- the highest is the most uncertain
    lot INTEGER NOT NULL,  -- random: the order of the random sample
    sampled INTEGER NOT NULL DEFAULT 0,
    offered TEXT CHECK (offered IN ('random', 'uncertain')),
    answer TEXT CHECK (answer IN ('yes', 'distant', 'no', 'unsure')),
    trim_start_s REAL,
    trim_end_s REAL,
    labelled_ms INTEGER,
    UNIQUE (sensor, key)
);
CREATE INDEX clips_by_priority ON clips (target, priority) WHERE kept AND answer IS NULL;
CREATE INDEX clips_by_lot ON clips (target, lot) WHERE kept AND NOT sampled;
CREATE INDEX clips_offered ON clips (target) WHERE kept AND answer IS NULL AND offered IS NOT NULL;
CREATE INDEX clips_labelled ON clips (target, labelled_ms) WHERE answer IS NOT NULL;
CREATE INDEX clips_removable ON clips (stored_ms, samples) WHERE kept AND answer IS NULL;
CREATE INDEX clips_by_parity ON clips (sensor, parity);

CREATE TABLE audio (
    clip INTEGER PRIMARY KEY REFERENCES clips,
    description TEXT,  -- the sensor's JSON
    samples BLOB NOT NULL  -- little-endian int16 at 16 kHz
);
