"""Whether MoonSharp, the game's Lua, would compile a script.

No stock parser will do. MoonSharp also takes `!=`, `|x| x + 1`, `t[1, 2]`, `${}` and letters beyond ASCII, and it
refuses some valid Lua 5.2: `1e5+1`, a comment that starts `--=[`, and a `goto continue` past a `local`.
"""

import itertools
import re
from dataclasses import dataclass, field

_TOKEN = re.compile(
    r"""(?: [^\S\x1c-\x1f]+ | --\[(=*)\[ [^\0]*? \]\1\] | --(?!\[=*\[|=+\[) [^\n]* )*+
    ( [^\W\d]\w*
    | 0[xX][0-9a-fA-F]* (?:\.[0-9a-fA-F]*)? (?:[pP][0-9]*(?:[+-][0-9]*)? (?:[eEpP][0-9]*(?:[+-][0-9]*)?)*)?
    | \.?[0-9]+ (?:\.[0-9]*)? (?:[eE][0-9]*(?:[+-][0-9]*)?)*
    | "(?:[^"\\\r\n]+|\\z\s*|\\\r\n?|\\.)*+" | '(?:[^'\\\r\n]+|\\z\s*|\\\r\n?|\\.)*+'
    | \[(=*)\[ [^\0]*? \]\3\]
    | (?:--|\[[=\[]|["']) .*
    | \.\.\.? | [=<>~!]= | :: | \$\{ | . | \Z )""",
    re.VERBOSE | re.DOTALL,
)
_NUMBER = re.compile(
    r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[+-]?[0-9]+)?"
    r"|0x(?:0*[0-9a-f]{1,16}|[0-9a-f]*(?:\.[0-9a-f]*(?:p[+-]?[0-9]+)?|p[+-]?[0-9]+))",
    re.IGNORECASE,
)
_ESCAPE = re.compile(r"""\\(?:([abfnrtvz\\"'\[\]\r\n]|x[0-9a-fA-F]{2})|([0-9]{1,3})|u\{([0-9a-fA-F]{1,8})\}|.)""")
_CLOSED_STRING = re.compile(
    r""" "(?:[^"\\\r\n]+|\\z\s*|\\\r\n?|\\.)*+" | '(?:[^'\\\r\n]+|\\z\s*|\\\r\n?|\\.)*+' | \[(=*)\[ [^\0]* \]\1\] """,
    re.VERBOSE | re.DOTALL,
)

_NAME, _STRING, _NUMERAL, _END_OF_FILE, _INVALID = "<name>", "<string>", "<number>", "<eof>", "<invalid>"
_BINARY = frozenset(["and", "or", "==", "~=", "!=", "<", "<=", ">", ">=", "..", "^", "%", "/", "*", "-", "+"])
_UNARY = frozenset(["not", "-", "#"])
_CONSTANTS = frozenset(["nil", "true", "false", _STRING, _NUMERAL])
_BLOCK_ENDS = frozenset(["else", "elseif", "end", "until", _END_OF_FILE])
_KEYWORDS = ("break", "do", "for", "function", "goto", "if", "in", "local", "repeat", "return", "then", "while")
_PUNCTUATION = ("...", "::", "${", *"|;=.,:()[]{}")
_FIXED = frozenset([*_BINARY, *_UNARY, *_CONSTANTS, *_BLOCK_ENDS, *_KEYWORDS, *_PUNCTUATION])
_ARGUMENTS = frozenset(["(", "{", "${", _STRING])


@dataclass(frozen=True)
class Problem:
    """What is wrong with a script, at a line counted from 1."""

    line: int
    message: str


def find_problem(text: str, *, is_module: bool = False) -> Problem | None:
    """The first error. A module of a bundle is the body of a function, where there is no `...`."""
    parser = _Parser(re.sub(r"\A#![^\n]*", "", text))
    try:
        parser.parse(has_varargs=not is_module)
    except _SyntaxError as error:
        return Problem(parser.line_of(error.position), error.message)
    except RecursionError:
        return Problem(parser.line_of(parser.position), "this is nested too deeply to check")
    return None


class _SyntaxError(Exception):
    def __init__(self, position: int, message: str) -> None:
        self.position = position
        self.message = message


@dataclass
class _Block:
    """A label or a goto is kept with how many locals the block had at that point."""

    locals: int = 0
    labels: dict[str, int] = field(default_factory=dict)
    gotos: list[tuple[str, int, int]] = field(default_factory=list)


@dataclass
class _Function:
    has_varargs: bool
    blocks: list[_Block] = field(default_factory=list)
    loops: int = 0


def _kind(token: str) -> str:
    if token in _FIXED:
        return token
    if not token:
        return _END_OF_FILE
    if token[0].isalpha() or token[0] == "_":
        return _NAME
    if _NUMBER.fullmatch(token):
        return _NUMERAL
    return _STRING if _CLOSED_STRING.fullmatch(token) and not _bad_escape(token) else _INVALID


def _bad_escape(token: str) -> str:
    for found in _ESCAPE.finditer(token) if token[0] != "[" else ():
        plain, decimal, unicode = found.groups()
        code = int(unicode or "0", 16)
        if not (plain or (decimal and int(decimal) < 256) or (unicode and code < 0x110000 and code >> 11 != 0x1B)):
            return found[0]
    return ""


def _why_invalid(token: str) -> str:
    if token.startswith("--"):
        return "unfinished long comment" + (": MoonSharp takes --=[ to open one" if token[2] == "=" else "")
    if _CLOSED_STRING.fullmatch(token):
        return f"invalid escape sequence {_bad_escape(token)}"
    if token[0] in "[\"'":
        return "unfinished string"
    if token[0] in "0123456789.":
        advice = ": MoonSharp needs a space before the sign" if re.search(r"[0-9][+-]", token) else ""
        return f"malformed number '{token[:40]}'{advice}"
    return f"unexpected symbol {token!r}"


class _Parser:
    def __init__(self, text: str) -> None:
        self.position = 0
        self._text = text
        self._tokens: list[str] = [found[1] for found in _TOKEN.findall(text)]
        kinds = {token: _kind(token) for token in set(self._tokens)}
        self._kinds = [*map(kinds.__getitem__, self._tokens), _END_OF_FILE]
        self._function = _Function(True)

    def parse(self, *, has_varargs: bool) -> None:
        self._function = _Function(has_varargs)
        self._block()
        self._expect(_END_OF_FILE)

    def line_of(self, position: int) -> int:
        found = next(itertools.islice(_TOKEN.finditer(self._text), position, None), None)
        return self._text.count("\n", 0, found.start(2) if found and found[2] else len(self._text.rstrip())) + 1

    def _unexpected(self, what: str) -> _SyntaxError:
        token = self._tokens[self.position]
        if self._kinds[self.position] == _INVALID:
            return _SyntaxError(self.position, _why_invalid(token))
        return _SyntaxError(self.position, f"{what} near {token[:40]!r}" if token else f"{what} at the end")

    def _accept(self, kind: str) -> bool:
        if self._kinds[self.position] != kind:
            return False
        self.position += 1
        return True

    def _expect(self, kind: str, opened_at: int | None = None) -> None:
        if not self._accept(kind):
            what = f"{kind} expected" if kind.startswith("<") else f"'{kind}' expected"
            if opened_at is not None and (distance := self.line_of(self.position) - self.line_of(opened_at)):
                # Not by its number, which an #include in between would make wrong.
                what += f" (to close the '{self._tokens[opened_at]}' {distance} line(s) above)"
            raise self._unexpected(what)

    def _name(self) -> str:
        self._expect(_NAME)
        return self._tokens[self.position - 1]

    def _block(self) -> None:
        blocks = self._function.blocks
        blocks.append(block := _Block())
        while self._kinds[self.position] not in _BLOCK_ENDS:
            if self._accept("return"):
                if self._kinds[self.position] not in _BLOCK_ENDS and self._kinds[self.position] != ";":
                    self._expressions()
                while self._accept(";"):
                    pass
                break
            self._statement(block)
        blocks.pop()
        for label, locals_then, position in block.gotos:
            if label in block.labels:
                if block.labels[label] > locals_then:
                    raise _SyntaxError(position, f"goto {label} jumps past a local: put that part inside do ... end")
            elif blocks:
                blocks[-1].gotos.append((label, blocks[-1].locals, position))
            else:
                raise _SyntaxError(position, f"no visible label '{label}' for goto")

    def _loop_body(self) -> None:
        self._function.loops += 1
        self._block()
        self._function.loops -= 1

    def _statement(self, block: _Block) -> None:
        start, kind = self.position, self._kinds[self.position]
        if kind in (_NAME, "("):
            self._call_or_assignment()
            return
        self.position += 1
        match kind:
            case ";":
                pass
            case "local":
                block.locals += self._local(start)
            case "if":
                self._branches(start)
            case "function":
                self._name()
                while self._accept("."):
                    self._name()
                if self._accept(":"):
                    self._name()
                self._function_body(start)
            case "for" | "while":
                if kind == "for":
                    self._for_heading()
                else:
                    self._expression()
                self._expect("do")
                self._loop_body()
                self._expect("end", start)
            case "do":
                self._block()
                self._expect("end", start)
            case "repeat":
                self._loop_body()
                self._expect("until", start)
                self._expression()
            case "break":
                if not self._function.loops:
                    raise _SyntaxError(start, "break is not inside a loop")
            case "goto":
                block.gotos.append((self._name(), block.locals, start))
            case "::":
                if (label := self._name()) in block.labels:
                    raise _SyntaxError(start, f"label '{label}' is already defined")
                block.labels[label] = block.locals
                self._expect("::")
            case _:
                self.position = start
                raise self._unexpected("unexpected symbol")

    def _local(self, start: int) -> int:
        """How many it declares."""
        if self._accept("function"):
            self._name()
            self._function_body(start + 1)
            return 1
        count = self._names()
        if self._accept("="):
            self._expressions()
        return count

    def _names(self) -> int:
        count = 1
        self._name()
        while self._accept(","):
            self._name()
            count += 1
        return count

    def _branches(self, start: int) -> None:
        while True:
            self._expression()
            self._expect("then")
            self._block()
            if not self._accept("elseif"):
                break
        if self._accept("else"):
            self._block()
        self._expect("end", start)

    def _for_heading(self) -> None:
        if self._names() == 1 and self._accept("="):
            self._expression()
            self._expect(",")
            self._expression()
            if self._accept(","):
                self._expression()
        else:
            self._expect("in")
            self._expressions()

    def _call_or_assignment(self) -> None:
        if (ending := self._suffixed()) == "call":
            return
        while ending == "variable" and self._accept(","):
            ending = self._suffixed()
        if ending != "variable":
            raise self._unexpected("only a variable can be assigned to")
        self._expect("=")
        self._expressions()

    def _parameters(self, closing: str) -> _Function:
        function = _Function(has_varargs=False)
        while not self._accept(closing):
            if self._accept("..."):
                function.has_varargs = True
            else:
                self._name()
            if not self._accept(","):
                self._expect(closing)
                break
        return function

    def _function_body(self, start: int) -> None:
        self._expect("(")
        outer, self._function = self._function, self._parameters(")")
        self._block()
        self._function = outer
        self._expect("end", start)

    def _expressions(self) -> None:
        self._expression()
        while self._accept(","):
            self._expression()

    def _expression(self) -> None:
        """Precedence does not decide what is valid, so operands and operators simply alternate."""
        kinds = self._kinds
        while True:
            while (kind := kinds[self.position]) in _UNARY:
                self.position += 1
            if kind in _CONSTANTS:
                self.position += 1
            elif kind in (_NAME, "("):
                self._suffixed()
            elif kind in ("{", "${"):
                self._table()
            elif self._accept("function"):
                self._function_body(self.position - 1)
            elif self._accept("|"):
                outer, self._function = self._function, self._parameters("|")
                self._expression()
                self._function = outer
            elif kind == "..." and self._function.has_varargs:
                self.position += 1
            else:
                raise self._unexpected("this function has no '...'" if kind == "..." else "unexpected symbol")
            if kinds[self.position] not in _BINARY:
                return
            self.position += 1

    def _suffixed(self) -> str:
        """Whether it is a `variable`, a `call` or only a `value`."""
        start, ending = self.position, "variable"
        if self._accept("("):
            self._expression()
            self._expect(")", start)
            ending = "value"
        else:
            self._name()
        while True:
            start, kind = self.position, self._kinds[self.position]
            if kind == ".":
                self.position += 1
                self._name()
                ending = "variable"
            elif kind == "[":
                self.position += 1
                self._expressions()
                self._expect("]", start)
                ending = "variable"
            elif kind == ":" or kind in _ARGUMENTS:
                if self._accept(":"):
                    self._name()
                self._arguments()
                ending = "call"
            else:
                return ending

    def _arguments(self) -> None:
        start = self.position
        if self._accept("("):
            if not self._accept(")"):
                self._expressions()
                self._expect(")", start)
        elif self._kinds[start] in ("{", "${"):
            self._table()
        elif not self._accept(_STRING):
            raise self._unexpected("function arguments expected")

    def _table(self) -> None:
        start, kinds = self.position, self._kinds
        self.position += 1
        while kinds[self.position] != "}":
            if self._accept("["):
                self._expression()
                self._expect("]")
                self._expect("=")
            elif kinds[self.position] == _NAME and kinds[self.position + 1] == "=":
                self.position += 2
            self._expression()
            if not (self._accept(",") or self._accept(";")):
                break
        self._expect("}", start)
