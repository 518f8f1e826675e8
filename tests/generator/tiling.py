"""Grows a small export into a large one inside SQLite, far faster than Python could."""

from __future__ import annotations

import sqlite3
from contextlib import closing
from pathlib import Path

from .nsys import NVTX_DOMAIN_NAME, NVTX_THREAD_NAME

IS_DEFINITION = f"eventType IN ({NVTX_THREAD_NAME}, {NVTX_DOMAIN_NAME})"
SCRAMBLED = "((tile.rowid * 2654435761 + copy * 1640531527) % 4294967291)"


def event_tables(db: sqlite3.Connection) -> dict[str, list[str]]:
    """The tables of timed events, with their columns."""
    names = [name for name, in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
    layouts = {name: [column[1] for column in db.execute(f'PRAGMA table_info("{name}")')]
               for name in names}
    return {name: layout for name, layout in layouts.items() if {"start", "end"} <= set(layout)}


def count_events(path: Path) -> int:
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as db:
        return sum(db.execute(f'SELECT count(*) FROM "{table}"').fetchone()[0]
                   for table in event_tables(db))


def copied_columns(table: str, distinct_names: int) -> dict[str, str]:
    """How a copy differs from the original. Ranges keep their lengths, so that they still nest."""
    changes = {"start": "start + copy * :period", "end": '"end" + copy * :period',
               "correlationId": "iif(correlationId, correlationId + copy * :ids, correlationId)"}
    if table.startswith("CUPTI"):
        changes["end"] += f' - ("end" - start) * ({SCRAMBLED} % 1000) / 32000'
    if distinct_names:
        changes["text"] = f"'range ' || ((copy * :rows + tile.rowid) % {distinct_names})"
    return changes


def tile_export(path: Path, copies: int, *, shuffle: bool = False, distinct_names: int = 0) -> Path:
    """Repeats a generated export's events along the time axis, each copy up to 3% shorter.

    shuffle         puts each table's rows in no order at all
    distinct_names  renames the ranges that have no registered name, cycling through this many
    """
    with closing(sqlite3.connect(path)) as db:
        db.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
        (period,), = db.execute("SELECT duration + 1000 FROM ANALYSIS_DETAILS")
        tables = event_tables(db)
        ids = max((db.execute(f"SELECT max(correlationId) FROM {table}").fetchone()[0] or 0
                   for table in tables if "correlationId" in tables[table]), default=0)
        db.execute("CREATE TEMP TABLE copies (copy)")
        db.executemany("INSERT INTO copies VALUES (?)", ((copy,) for copy in range(copies)))
        for table, layout in tables.items():
            events = f"WHERE NOT {IS_DEFINITION}" if table == "NVTX_EVENTS" else ""
            db.execute(f"CREATE TEMP TABLE tile AS SELECT * FROM {table} {events}")
            rows = db.execute(f"DELETE FROM {table} {events}").rowcount
            changes = copied_columns(table, distinct_names)
            values = ", ".join(changes.get(column, f'"{column}"') for column in layout)
            order = f"ORDER BY {SCRAMBLED}" if shuffle else ""
            db.execute(f"INSERT INTO {table} SELECT {values} FROM copies CROSS JOIN tile {order}",
                       {"period": period, "ids": ids, "rows": rows})
            db.execute("DROP TABLE tile")
        db.execute("UPDATE ANALYSIS_DETAILS SET duration = ?", [copies * period])
        db.commit()
    return path
