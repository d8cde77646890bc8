"""The baseline of `millions`: captions go from CSV into SQLite and out again, with no checks.

python bare_script.py store DATABASE FILE...
python bare_script.py write DATABASE FILE
"""

import csv
import sqlite3
import sys
from pathlib import Path

SCHEMA = """
CREATE TABLE clip (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE);
CREATE TABLE caption (id INTEGER PRIMARY KEY, clip INTEGER NOT NULL REFERENCES clip, text TEXT);
CREATE INDEX captions_by_clip ON caption (clip);
"""


def store(database: sqlite3.Connection, *paths: str) -> None:
    database.executescript(SCHEMA)
    ids: dict[str, int] = {}
    for path in paths:
        with Path(path).open(encoding="utf-8", newline="") as file:
            rows = [(row["file_name"], row["caption"]) for row in csv.DictReader(file)]
        clips = [(ids.setdefault(name, len(ids) + 1), name) for name, _ in rows]
        with database:
            database.executemany("INSERT OR IGNORE INTO clip VALUES (?, ?)", clips)
            database.executemany(
                "INSERT INTO caption (clip, text) VALUES (?, ?)",
                ((ids[name], text) for name, text in rows),
            )


def write(database: sqlite3.Connection, path: str) -> None:
    query = "SELECT name, text FROM caption JOIN clip ON clip.id = clip ORDER BY clip, caption.id"
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["file_name", "caption"])
        writer.writerows(database.execute(query))


if __name__ == "__main__":
    step, database, *paths = sys.argv[1:]
    (store if step == "store" else write)(sqlite3.connect(database), *paths)
