"""The collector: where sensors report, and where people look and label.

Everything lives in one SQLite file, which `store` opens. The rest are functions on a connection:

    with Store("data") as store, store.write() as db:
        token = sensors.add(db, "Kitchen window")

`web` serves them over HTTP, and nothing else here depends on it.
"""
