"""The SQLite index of a workspace: passages, their words and their embeddings.

It holds nothing that the Markdown does not, so a damaged one is simply made again. Several processes may share it.
"""

import hashlib
import os
import re
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import filelock

from gamemcp import ToolError
from gamemcp_memory import chunks, keywords
from gamemcp_memory.chunks import Chunk
from gamemcp_memory.workspace import Workspace

T = TypeVar("T")

# Part of the file's name, so that releases with different schemas or passages never open each other's index.
VERSION = 2
_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS files (name TEXT PRIMARY KEY, stamp TEXT, problem TEXT);
CREATE TABLE IF NOT EXISTS chunks (
    id INTEGER PRIMARY KEY AUTOINCREMENT, file TEXT, first_line INT, last_line INT, heading TEXT, text TEXT, digest BLOB
);
CREATE INDEX IF NOT EXISTS chunks_by_file ON chunks (file);
CREATE INDEX IF NOT EXISTS chunks_by_digest ON chunks (digest);
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5 (
    text, heading, tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* Co M*'"
);
CREATE TABLE IF NOT EXISTS vectors (digest BLOB, model TEXT, vector BLOB, PRIMARY KEY (digest, model));
"""
_BUSY_SECONDS = 60
# FAT keeps times to 2 s. A file that young could change again without its stamp changing.
_SETTLED_SECONDS = 2
_MARKED = re.compile("\x02(.*?)\x03")


class Index:
    """Its methods block and may be called from any thread. Call them through `use`."""

    def __init__(self, workspace: Workspace, folder: Path) -> None:
        # Test runs, each with a new scratch folder, share one index and so its embeddings.
        key = hashlib.sha256(os.fsencode((workspace.beneath or workspace.root).resolve())).hexdigest()[:16]
        self.path = folder / f"index-v{VERSION}-{key}{'-runs' if workspace.beneath else ''}.sqlite"
        self._workspace = workspace
        self._lock = threading.RLock()
        self._connection: sqlite3.Connection | None = None
        self._openings = 0

    def use(self, work: Callable[[], T]) -> T:
        """Run `work` with the index to itself. If the index proves damaged, it is rebuilt and `work` runs again."""
        with self._lock:
            try:
                try:
                    return work()
                except sqlite3.DatabaseError as error:
                    if error.sqlite_errorcode & 0xFF not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                        raise
                    self.close()
                    for suffix in ("", "-wal", "-shm"):
                        Path(f"{self.path}{suffix}").unlink(missing_ok=True)
                    self.sync()
                    return work()
            except sqlite3.DatabaseError as error:
                self.close()
                raise ToolError(
                    "index_unavailable",
                    f"The search index {self.path} cannot be used: {error}. The notes are unharmed. "
                    "Check that its disk has room; deleting the file rebuilds it.",
                    cause="environment",
                ) from None

    def close(self) -> None:
        with self._lock:
            if self._connection is not None:
                self._connection.close()
                self._connection = None

    def sync(self) -> None:
        """Catch up with the files, reading only those that changed."""
        found = self._workspace.scan()
        stamps = {name: f"{item.st_mtime_ns} {item.st_ctime_ns} {item.st_size}" for name, item in found.items()}
        known = dict(self._db.execute("SELECT name, stamp FROM files").fetchall())
        if stamps == known:
            return
        with self._transaction() as db:
            dropped: set[bytes] = set()
            for name in known.keys() - stamps.keys():
                dropped |= self._replace_chunks(name, [])
                db.execute("DELETE FROM files WHERE name = ?", (name,))
            for name, stamp in stamps.items():
                if stamp != known.get(name):
                    settled = abs(time.time() - found[name].st_mtime) > _SETTLED_SECONDS
                    dropped |= self._read_file(name, stamp if settled else "")
            # Last of all, so that text which only moved keeps its embedding.
            db.executemany(
                "DELETE FROM vectors WHERE digest = :it AND NOT EXISTS (SELECT 1 FROM chunks WHERE digest = :it)",
                ({"it": digest} for digest in dropped),
            )

    def revision(self) -> tuple[int, ...]:
        """Differs whenever a passage was added or removed, by any process."""
        counts = self._db.execute("SELECT count(*), (SELECT coalesce(max(id), 0) FROM chunks) FROM chunks").fetchone()
        return (self._openings, *counts)

    def is_empty(self) -> bool:
        return self._db.execute("SELECT 1 FROM chunks LIMIT 1").fetchone() is None

    def problems(self) -> list[str]:
        """Why some files are not searched, or not whole."""
        return [row[0] for row in self._db.execute("SELECT problem FROM files WHERE problem != '' ORDER BY +name")]

    def chunk(self, chunk_id: int) -> tuple[str, Chunk] | None:
        """A passage and its file, unless another process has just removed it."""
        query = "SELECT file, first_line, last_line, heading, text FROM chunks WHERE id = ?"
        row = self._db.execute(query, (chunk_id,)).fetchone()
        return (row[0], Chunk(*row[1:])) if row else None

    def keyword_scores(self, query: str, count: int) -> dict[int, float]:
        """The best passages, scored 0 to 1: BM25 beside the best one's, times the share of the query's words found."""
        return self._scores(keywords.phrases(query), count) or self._scores(keywords.pieces(query), count)

    def _scores(self, phrases: Sequence[str], count: int) -> dict[int, float]:
        if not phrases:
            return {}
        rows = self._db.execute(
            "SELECT rowid, rank, highlight(words, 0, char(2), char(3)) || highlight(words, 1, char(2), char(3)) "
            "FROM words WHERE words MATCH ? AND rank MATCH 'bm25(1, 0.3)' ORDER BY rank LIMIT ?",
            (" OR ".join(phrases), count),
        ).fetchall()
        return {
            chunk_id: rank / rows[0][1] * min(1, max(1, len(set(_MARKED.findall(marked.lower())))) / len(phrases))
            for chunk_id, rank, marked in rows
        }

    def unembedded(self, model: str) -> list[tuple[bytes, str]]:
        """The digest and text of each distinct passage that has no embedding yet, the last added first."""
        return self._db.execute(
            "SELECT digest, text FROM chunks WHERE NOT EXISTS "
            "(SELECT 1 FROM vectors WHERE vectors.digest = chunks.digest AND model = ?) "
            "GROUP BY digest ORDER BY max(id) DESC",
            (model,),
        ).fetchall()

    def store_vectors(self, model: str, vectors: Sequence[tuple[bytes, bytes]]) -> None:
        with self._transaction() as db:
            db.executemany(
                "INSERT OR IGNORE INTO vectors (model, digest, vector) VALUES (?, ?, ?)",
                [(model, *pair) for pair in vectors],
            )

    def vectors(self, model: str) -> list[tuple[int, bytes]]:
        """The id and embedding of each passage that has one."""
        query = "SELECT id, vector FROM chunks JOIN vectors USING (digest) WHERE model = ?"
        return self._db.execute(query, (model,)).fetchall()

    @property
    def _db(self) -> sqlite3.Connection:
        if self._connection is None:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            # SQLite does not wait for another process that is switching a new file to WAL.
            with filelock.FileLock(self.path.with_suffix(".lock"), timeout=_BUSY_SECONDS):
                self._connection = sqlite3.connect(
                    self.path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
                )
                self._openings += 1
                self._connection.executescript(_SCHEMA)
        return self._connection

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._db as db:
            db.execute("BEGIN IMMEDIATE")
            yield db

    def _read_file(self, name: str, stamp: str) -> set[bytes]:
        text, problem = self._workspace.read_for_search(name)
        if problem and not text:
            stamp = ""  # Try again next time: an editor may only be holding the file for a moment.
        self._db.execute("REPLACE INTO files VALUES (?, ?, ?)", (name, stamp, problem))
        return self._replace_chunks(name, chunks.split(text))

    def _replace_chunks(self, name: str, wanted: Sequence[Chunk]) -> set[bytes]:
        """Write only the difference, and give the digests of the passages removed."""
        db = self._db
        rows = db.execute("SELECT id, digest, first_line, last_line, heading, text FROM chunks WHERE file = ?", (name,))
        stale = {row[2:]: row[:2] for row in rows}
        for chunk in dict.fromkeys(wanted):
            if stale.pop(chunk, None) is None:
                digest = hashlib.blake2b(chunk.text.encode(), digest_size=16).digest()
                added = db.execute("INSERT INTO chunks VALUES (NULL, ?, ?, ?, ?, ?, ?)", (name, *chunk, digest))
                words = map(keywords.indexed_form, (chunk.text, chunk.heading))
                db.execute("INSERT INTO words (rowid, text, heading) VALUES (?, ?, ?)", (added.lastrowid, *words))
        for table in ("chunks", "words"):
            db.executemany(f"DELETE FROM {table} WHERE rowid = ?", [row[:1] for row in stale.values()])
        return {digest for _, digest in stale.values()}
