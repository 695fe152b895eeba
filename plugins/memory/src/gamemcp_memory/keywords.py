"""Turns any text into words for SQLite's FTS5, so that none of it is read as query syntax."""

import re
import unicodedata

# Anything but white space, control characters and ASCII punctuation. An underscore keeps an identifier together.
_WORD = re.compile(r"[^\s\x00-/:-@\[-^`{-\x7f]+")
# Chinese and Japanese put no spaces between words, so each character is indexed as one.
_UNSPACED = re.compile("[\u3040-\u30ff\u3400-\u9fff]")
_FILLER = re.compile(
    "a|about|an|and|are|as|at|be|by|can|did|do|does|for|from|has|have|how|i|in|is|it|me|my|of|on|or|our|s|should|t|that"
    "|the|this|to|was|we|were|what|when|where|which|who|why|with|you"
)


def indexed_form(text: str) -> str:
    return _UNSPACED.sub(r" \g<0> ", unicodedata.normalize("NFC", text))


def phrases(query: str) -> list[str]:
    """The query's distinct words as quoted FTS5 phrases. Filler words count only if there are no others."""
    words = dict.fromkeys(_WORD.findall(query.lower()))
    telling = [word for word in words if not _FILLER.fullmatch(word)]
    return [f'"{indexed_form(word)}"' for word in telling or words]
