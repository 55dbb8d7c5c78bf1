"""The plugin's tables. Only ever append."""

MIGRATIONS = (
    """CREATE TABLE web_history (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        key TEXT NOT NULL UNIQUE, -- the same when the browser or the core tries again
        version INTEGER NOT NULL DEFAULT 0, -- counts edits
        time REAL NOT NULL,
        file TEXT NOT NULL, -- the id of the file that it offers, if any
        size INTEGER NOT NULL, -- of that file
        entry TEXT NOT NULL -- JSON
    );""",
)
