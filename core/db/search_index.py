"""The full-text index of a venue's reviews and comments: FTS5 in SQLite, a GIN index in PostgreSQL.

To stay small it holds only which words each text has, and neither their order nor the text. The
words are split here, so both databases find the same. Each venue has a table of its own, which is
dropped to erase it at once. A single text is erased in two steps, since SQLite has to read the
whole index for that: it loses its readers at once, and its words in `erase_replaced`.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from sqlalchemy import (
    Connection,
    Select,
    bindparam,
    column,
    delete,
    func,
    insert,
    inspect,
    select,
    table,
    text,
    update,
)

from ..codec import digest
from ..records import Audience
from .database import Store, batches
from .rows import lock
from .schema import search_texts

Texts = Mapping[tuple[str, str], Collection[Audience]]
"""For each pair of a submission's id and a text under it, the chairs who may read the text."""

# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]{{1,40}}")
_ACCENTS = re.compile("[\u0300-\u036f]")
_NO_READERS = ""
SHORTEST_PREFIX = 4
"""A word of this length also finds the words that begin with it."""


def words_of(content: str) -> list[str]:
    """Split a text into words, in lower case and without accents."""
    return _WORD.findall(_ACCENTS.sub("", unicodedata.normalize("NFKD", content)).casefold())


def replace_texts(connection: Connection, venue: str, ids: Collection[str], texts: Texts) -> None:
    """Make `texts` all that is indexed for these submissions. Unchanged ones cost no work."""
    wanted = {
        (id, digest(content), " ".join(sorted(audiences))): content
        for (id, content), audiences in texts.items()
        if id in ids
    }
    stale = []
    for batch in batches(sorted(ids)):
        own = select(search_texts).filter_by(venue=venue)
        for row in connection.execute(own.where(search_texts.c.submission_id.in_(batch))):
            if wanted.pop((row.submission_id, row.digest, row.audiences), None) is None:
                stale.append(row.id)
    for some in batches(stale):
        replaced = update(search_texts).where(search_texts.c.id.in_(some))
        connection.execute(replaced.values(audiences=_NO_READERS))
    if wanted:
        _add(connection, venue, wanted)


def count_matches(
    connection: Connection, venue: str, words: Sequence[str], audiences: Mapping[str, Audience]
) -> dict[str, int]:
    """Count the texts that have all the words, by submission.

    `audiences` gives the reader's place on each submission that they may see. Nothing else counts.
    """
    if not words or not inspect(connection).has_table(name := _index_name(venue)):
        return {}
    if connection.dialect.name == "sqlite":
        terms = " ".join(f'"{word}"' + "*" * (len(word) >= SHORTEST_PREFIX) for word in words)
        has_words = text(f"{name} MATCH :terms")
    else:
        terms = " & ".join(f"'{word}'" + ":*" * (len(word) >= SHORTEST_PREFIX) for word in words)
        has_words = text("words @@ CAST(:terms AS tsquery)")
    matching = select(table(name, column("rowid")).c.rowid).where(has_words.bindparams(terms=terms))
    keys = search_texts.c.submission_id, search_texts.c.audiences
    query = select(*keys, func.count()).where(search_texts.c.id.in_(matching)).group_by(*keys)
    counts: dict[str, int] = defaultdict(int)
    for id, readers, count in connection.execute(query):
        if audiences.get(id) in readers.split():
            counts[id] += count
    return counts


def erase(connection: Connection, venue: str) -> None:
    """Delete the venue's index. It is filled again as reports are stored."""
    lock(connection, search_texts, venue)
    connection.execute(delete(search_texts).filter_by(venue=venue))
    connection.exec_driver_sql(f"DROP TABLE IF EXISTS {_index_name(venue)}")


def erase_replaced(store: Store, venue: str) -> None:
    """Erase the words of replaced texts, which may have turned out to be confidential."""
    name = _index_name(venue)
    replaced = select(search_texts.c.id).filter_by(venue=venue, audiences=_NO_READERS)
    with store.reading() as connection:
        words = dict.fromkeys(connection.scalars(replaced), "")
        is_sqlite = connection.dialect.name == "sqlite"
        if not words:
            return
        if is_sqlite:
            words |= _indexed_words(connection, name, replaced)
    with store.writing() as connection:
        lock(connection, search_texts, venue)
        # Another process may have erased them meanwhile, and doing so twice damages the index.
        if not (ids := words.keys() & connection.scalars(replaced).all()):
            return
        entries = [{"id": id, "words": words[id]} for id in sorted(ids)]
        connection.execute(delete(search_texts).filter_by(id=bindparam("id")), entries)
        if is_sqlite:
            removal = f"INSERT INTO {name} ({name}, rowid, words) VALUES ('delete', :id, :words)"
            connection.execute(text(removal), entries)
            # Until the index is rewritten, it only notes that these words are gone.
            connection.exec_driver_sql(f"INSERT INTO {name} ({name}) VALUES ('optimize')")
        else:
            connection.execute(text(f"DELETE FROM {name} WHERE rowid = :id"), entries)


def _indexed_words(connection: Connection, name: str, ids: Select[int]) -> dict[int, str]:
    """Read the words of these texts back from SQLite's index, which needs them to delete a text."""
    terms = table(f"{name}_terms", column("doc"), column("term"), schema="temp")
    connection.exec_driver_sql(
        f"CREATE VIRTUAL TABLE IF NOT EXISTS temp.{terms.name} "
        f"USING fts5vocab(main, {name}, instance)"
    )
    query = select(terms.c.doc, func.group_concat(terms.c.term, " ")).where(terms.c.doc.in_(ids))
    return dict(connection.execute(query.group_by(terms.c.doc)).all())


def _distinct_words(content: str) -> set[str]:
    # Dropping repeats first leaves the pattern half as much to read.
    return set(words_of(" ".join(set(content.split()))))


def _add(connection: Connection, venue: str, texts: Mapping[tuple[str, str, str], str]) -> None:
    name, is_sqlite = _index_name(venue), connection.dialect.name == "sqlite"
    lock(connection, search_texts, venue)
    if not inspect(connection).has_table(name):
        for statement in _SQLITE_INDEX if is_sqlite else _POSTGRESQL_INDEX:
            connection.exec_driver_sql(statement.format(name))
    rows = [
        {"venue": venue, "submission_id": id, "digest": key, "audiences": audiences}
        for id, key, audiences in texts
    ]
    insertion = insert(search_texts).returning(search_texts.c.id, sort_by_parameter_order=True)
    entries = [
        {"id": id, "words": " ".join(_distinct_words(content))}
        for id, content in zip(connection.scalars(insertion, rows), texts.values(), strict=True)
    ]
    words = ":words" if is_sqlite else "array_to_tsvector(string_to_array(:words, ' '))"
    connection.execute(text(f"INSERT INTO {name} (rowid, words) VALUES (:id, {words})"), entries)


def _index_name(venue: str) -> str:
    return f"search_words_{digest(venue)[:16]}"


_SQLITE_INDEX = (
    "CREATE VIRTUAL TABLE {0} USING fts5("
    "words, content='', detail=none, columnsize=0, tokenize=ascii)",
)
_POSTGRESQL_INDEX = (
    "CREATE TABLE {0} (rowid integer PRIMARY KEY, words tsvector NOT NULL)",
    "CREATE INDEX ON {0} USING gin (words)",
)
