#!/usr/bin/env python3
"""Holds the engine's SQL to its layout, which CONTRIBUTING.md describes. Prints each breach."""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

SQL = Path(__file__).resolve().parent.parent / "crates/pgaq/sql"
MAX_COLUMNS = 100
# These are released, so they cannot be edited.
RELEASED = re.compile(r"migrations/00[1-6]_|oracle/migrations/001_")

DEFINITION = re.compile(r"^create (?:or replace )?(?:function|procedure) ([\w.]+)", re.MULTILINE)
COMMENT = re.compile(r"--.*|\$doc\$(?s:.*?)\$doc\$")
# A comparison with a column that keeps an index scan going, such as `due > horizon`, is no rule.
CLOCK = r"(?:\w+\.)?(?:clock\b|now\(\)|clock_timestamp\(\))(?! ?[-+])"


@dataclass(frozen=True)
class Boundary:
    """Code that matches `pattern` belongs in the files whose paths match `home`."""

    pattern: str
    home: str
    advice: str


BOUNDARIES = [
    Boundary(
        rf"\b(?:due|expires_at|leased_until) (?:<=?|>=?) {CLOCK}",
        r"rules/",
        "call is_due, has_expired, is_leased or another rule",
    ),
    Boundary(r"\b(?:xmax|mark) (?:=|<>) '0'", r"rules/", "call is_marked"),
    # A route waits too, for its window.
    Boundary(r"(?:then|else) 'waiting'", r"rules/|routes/manage/route_state", "call state_of"),
    Boundary(r"\bkind (?:=|<>) 'ring'", r"rules/|.*migrations/", "call is_ring"),
    Boundary(
        r"(?:current_setting|set_config)\(\s*'pgaq\.|'pgaq\.\w+_' \|\|",
        r"(?:oracle/)?session/|install/",
        "a pgaq.* setting is read and written in session/",
    ),
    Boundary(r"\b18858\d{5}\b|\b1900000000\b", r"session/locks|install/", "call lock_class"),
    Boundary(
        r"pgaq_store\.(?:t(?:\d+|%[\d$]*s)_)?(?:deliveries|bodies)\b|\bring_table\(",
        r"store/|.*migrations/|install/",
        "only store/ names a message table",
    ),
    Boundary(
        r"pgaq_private\.(?:slot_word|read_slots?|write_slot)\(",
        r"attempts/",
        "only attempts/ knows how notes are kept",
    ),
]


@dataclass(frozen=True)
class Source:
    """A file, with its path from the SQL folder."""

    path: str
    text: str

    @property
    def code(self) -> str:
        """The text with its comments blanked, so that the lines keep their numbers."""
        return COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), self.text)

    def functions(self) -> Iterator[tuple[str, str]]:
        """The name and the code of each function."""
        _, *parts = DEFINITION.split(self.code)
        return zip(parts[::2], parts[1::2], strict=True)


def long_lines(source: Source) -> Iterator[str]:
    for number, line in enumerate(source.text.splitlines(), start=1):
        if len(line) > MAX_COLUMNS:
            yield f"{source.path}:{number}: {len(line)} columns"
        if not line.isascii():
            yield f"{source.path}:{number}: a character that some database encodings lack"


def crossed_boundaries(source: Source) -> Iterator[str]:
    code = source.code
    for boundary in BOUNDARIES:
        if re.match(boundary.home, source.path):
            continue
        for found in re.finditer(boundary.pattern, code):
            number = code.count("\n", 0, found.start()) + 1
            yield f"{source.path}:{number}: `{found[0]}`: {boundary.advice}"


def misplaced_functions(source: Source) -> Iterator[str]:
    for name, code in source.functions():
        schema, _, short_name = name.partition(".")
        if schema == "pgaq" and source.path != f"api/{short_name}.sql":
            yield f"{source.path}: {name} belongs in api/{short_name}.sql"
        if schema == "pgaq" and f"comment on function {name} is" not in source.text:
            yield f"{source.path}: {name} has no comment for the reference"
        if schema == "pgaq_store" and not source.path.startswith("store/"):
            yield f"{source.path}: {name} belongs in store/"
        questions = code.count("pgaq_private.is_ring(")
        if questions > (1 if schema in ("pgaq", "pgaq_gate") else 0):
            yield f"{source.path}: {name}: queue or ring is asked once, in pgaq or pgaq_gate"


def undefined_calls(sources: list[Source]) -> Iterator[str]:
    """Searching for the name of a function must find its definition."""
    defined = {name for source in sources for name, _ in source.functions()}
    # The entry point pgaq_store.NAME of rings leads to copies of pgaq_store.rN_NAME.
    defined |= {name.replace(".rN_", ".") for name in defined}
    defined.add("pgaq_private.installation")  # The installer writes its record as this function.
    for source in sources:
        if "migrations/" in source.path:
            continue
        for name in sorted(set(re.findall(r"\b(pgaq_(?:private|gate|store)\.\w+)\(", source.code))):
            if name not in defined:
                yield f"{source.path}: {name} has no definition"


def oracle_calls(sources: list[Source]) -> Iterator[str]:
    """The Oracle layer uses the public schema, and what its own list names."""
    lines = (SQL / "oracle/engine_calls.txt").read_text().splitlines()
    listed = {line.split()[0] for line in lines if line and not line.startswith("#")}
    used = {
        name
        for source in sources
        if source.path.startswith("oracle/")
        for name in re.findall(r"\bpgaq_(?:private|gate|store|definer)\.\w+", source.code)
    }
    for name in sorted(used - listed):
        yield f"oracle/: {name} is not in engine_calls.txt"
    for name in sorted(listed - used):
        yield f"oracle/engine_calls.txt: {name} is not used"


def breaches() -> Iterator[str]:
    paths = sorted(path.relative_to(SQL).as_posix() for path in SQL.rglob("*.sql"))
    sources = [Source(path, (SQL / path).read_text()) for path in paths if not RELEASED.match(path)]
    for source in sources:
        yield from long_lines(source)
        yield from crossed_boundaries(source)
        yield from misplaced_functions(source)
    yield from undefined_calls(sources)
    yield from oracle_calls(sources)


if __name__ == "__main__":
    found = list(breaches())
    print(*found, f"{len(found)} breaches of the SQL's layout", sep="\n")
    sys.exit(1 if found else 0)
