"""Turns any text into words for SQLite's FTS5, so that none of it is read as query syntax."""

import re
import unicodedata

# Anything but white space, control characters and ASCII punctuation. An underscore keeps an identifier together.
_WORD = re.compile(r"[^\s\x00-/:-@\[-^`{-\x7f]+")
# These scripts put no spaces between words or, in Korean, before a word's endings. Each character is indexed as a
# word, and a query's word is a phrase of them.
_SYLLABLES = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3"  # Japanese, Chinese, Korean
_LETTERS = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Burmese, Khmer
_UNSPACED = re.compile(f"[{_SYLLABLES}{_LETTERS}]")
_WORD_SIZED = re.compile(f"(?=([{_SYLLABLES}]{{2}}|[{_LETTERS}]{{4}}))")
_MOST_PIECES = 200
# To the index it is a mark like a Thai vowel, and would join an emoji to the word after it.
_EMOJI_SELECTOR = "\ufe0f"
_FILLER = re.compile(
    "a|about|an|and|are|as|at|be|by|can|did|do|does|for|from|has|have|how|i|in|is|it|me|my|of|on|or|our|s|should|t|that"
    "|the|this|to|was|we|were|what|when|where|which|who|why|with|you"
)


def indexed_form(text: str) -> str:
    return _UNSPACED.sub(r" \g<0> ", unicodedata.normalize("NFC", text).replace(_EMOJI_SELECTOR, " "))


def phrases(query: str) -> list[str]:
    """The query's distinct words as quoted FTS5 phrases. Filler words count only if there are no others."""
    words = dict.fromkeys(_WORD.findall(query.lower()))
    telling = [word for word in words if not _FILLER.fullmatch(word)]
    return [f'"{indexed_form(word)}"' for word in telling or words]


def pieces(query: str) -> list[str]:
    """Overlapping word-sized phrases of a question in an unspaced script, whose words we cannot tell apart."""
    found = dict.fromkeys(_WORD_SIZED.findall(unicodedata.normalize("NFC", query)))
    return [f'"{indexed_form(piece)}"' for piece in found][:_MOST_PIECES]
