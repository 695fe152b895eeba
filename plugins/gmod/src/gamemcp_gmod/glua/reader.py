"""A parser that builds no tree. It follows scopes and `SERVER` and `CLIENT` conditions, and notes facts as it goes."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass

from gamemcp_gmod.glua import callbacks
from gamemcp_gmod.glua.facts import BOTH, CLIENT, NOWHERE, SERVER, Facts, Include, Name, Realms, Use
from gamemcp_gmod.glua.tokens import Token, tokenize

_REALM_CONSTANTS: dict[Name, Realms] = {("SERVER",): SERVER, ("CLIENT",): CLIENT}
_BLOCK_ENDS = frozenset(["end", "else", "elseif", "until", "eof"])
_OPERATORS = frozenset(["+", "-", "*", "/", "%", "^", "..", "<", ">", "<=", ">=", "==", "~="])
_TESTS = re.compile(r"IsValid|is[a-z]+|type|TypeID")
_MAKES_ACCESSORS = frozenset(["AccessorFunc", "NetworkVar", "NetworkVarElement", "DTVar"])
NOT_TEXT = "the file is UTF-16 or binary, which the game cannot run. Save it again as UTF-8"


class _UnreadableError(Exception):
    pass


@dataclass
class _Value:
    """What is known of an expression.

    Attributes:
        name: The global and fields that it consists of, if it does.
        member: Its last field, if it ends in one.
        truthy: The realms in which it can be true. `falsy` likewise.
        operands: What `and`, `or` and `not` joined into it, all of which a condition then tests.
        included: The file, if it is a call of `include`.
    """

    name: Name | None = None
    member: str | None = None
    text: str | None = None
    truthy: Realms = BOTH
    falsy: Realms = BOTH
    operands: tuple["_Value", ...] = ()
    line: int = 0
    included: str | None = None


def read(source: str) -> Facts:
    reader = _Reader(tokenize(source))
    try:
        reader.block()
        reader.expect("eof")
    except _UnreadableError as error:
        reader.facts.problem = (reader.token.line, NOT_TEXT if "\0" in source else str(error))
    except RecursionError:
        reader.facts.problem = (reader.token.line, "it is nested too deeply")
    return reader.facts


class _Reader:
    def __init__(self, tokens: list[Token]) -> None:
        self.facts = Facts()
        self.token = tokens[0]
        self._tokens = tokens
        self._position = 0
        self._realms = BOTH
        self._certain = True
        # True for a local that only stands for the global of its name: `local util = util`.
        self._scopes: list[dict[str, bool]] = [{}]

    def advance(self) -> Token:
        token = self.token
        self._position = min(self._position + 1, len(self._tokens) - 1)
        self.token = self._tokens[self._position]
        return token

    def accept(self, kind: str) -> bool:
        return self.token.kind == kind and bool(self.advance())

    def expect(self, kind: str) -> Token:
        if self.token.kind != kind:
            raise _UnreadableError(f"expected {kind}, found {self.token.text[:40]!r}")
        return self.advance()

    def _peek(self) -> str:
        return self._tokens[min(self._position + 1, len(self._tokens) - 1)].kind

    @contextlib.contextmanager
    def _inside(self, realms: Realms, names: list[str] | None = None) -> Iterator[None]:
        outer = self._realms, self._certain
        self._realms = realms
        self._scopes.append(dict.fromkeys(names or (), False))
        yield
        self._scopes.pop()
        self._realms, self._certain = outer

    # Statements. After one that leaves its block, such as `return`, no realm remains.

    def block(self) -> None:
        while self.token.kind not in _BLOCK_ENDS:
            self._statement()

    def _statement(self) -> None:
        kind = self.token.kind
        if self.accept(";"):
            return
        if self.accept("if"):
            self._if()
        elif kind in ("while", "for", "do", "repeat"):
            self._loop(self.advance().kind)
        elif self.accept("function"):
            self._named_function()
        elif self.accept("local"):
            self._local()
        elif kind in ("return", "break", "continue"):
            if self.advance().kind == "return" and self.token.kind not in _BLOCK_ENDS | {";"}:
                self._expressions()
            self._realms = NOWHERE
        elif self.accept("::"):
            self.expect("name")
            self.expect("::")
        elif self.token.text == "goto" and self._peek() == "name":
            self.advance()
            self.advance()
        else:
            self._assignment_or_call()

    def _if(self) -> None:
        untaken, going_on = self._realms, NOWHERE
        while True:
            self._realms = untaken
            condition = self._tested(self._expression())
            self.expect("then")
            with self._inside(untaken & condition.truthy):
                self.block()
                going_on |= self._realms
            untaken &= condition.falsy
            if not self.accept("elseif"):
                break
        with self._inside(untaken):
            if self.accept("else"):
                self.block()
            going_on |= self._realms
        self.expect("end")
        self._realms = going_on

    def _loop(self, kind: str) -> None:
        names = self._names() if kind == "for" else []
        if kind == "for":
            self.expect("in" if self.token.kind == "in" else "=")
            self._expressions()
        elif kind == "while":
            self._tested(self._expression())
        if kind in ("for", "while"):
            self.expect("do")
        with self._inside(self._realms, names):
            self.block()
            if self.expect("until" if kind == "repeat" else "end").kind == "until":
                self._tested(self._expression())

    def _names(self) -> list[str]:
        names = [self.expect("name").text]
        while self.accept(","):
            names.append(self.expect("name").text)
        return names

    def _local(self) -> None:
        if self.accept("function"):
            name = self.expect("name").text
            self._scopes[-1][name] = False
            self._function(name)
            return
        names = self._names()
        values = self._expressions() if self.accept("=") else []
        for index, name in enumerate(names):
            same = index < len(values) and values[index].name == (name,)
            self._scopes[-1][name] = same
            if same and self.facts.globals and self.facts.globals[-1].name == (name,):
                # `local surface = surface` heads many shared files, and harms nothing until it is used.
                self.facts.globals.pop()

    def _named_function(self) -> None:
        target, is_method = self._variable(self.expect("name")), False
        last = target.name[0] if target.name else ""
        while self.token.kind in (".", ":"):
            is_method = self.advance().kind == ":"
            last = self.expect("name").text
            target = self._field(target, last)
        self._define(target)
        self._function(last, ["self"] if is_method else [])

    def _assignment_or_call(self) -> None:
        targets = [self._suffixed()]
        if self.token.kind not in (",", "="):
            self._use(targets[0], for_value=False)
            return
        while self.accept(","):
            targets.append(self._suffixed())
        self.expect("=")
        self._expressions(callback=targets[0].member or "")
        for target in targets:
            self._define(target)

    def _function(self, callback: str, implicit: list[str] | None = None) -> None:
        self.expect("(")
        names = list(implicit or ())
        while not self.accept(")"):
            if not (self.accept("...") or self.accept(",")):
                names.append(self.expect("name").text)
        realms = callbacks.likely_realms(callback) if self._realms == BOTH else self._realms
        guessed = realms != self._realms
        with self._inside(realms, names):
            self._certain = self._certain and not guessed and callbacks.is_called_in_both_realms(callback)
            self.block()
        self.expect("end")

    # Expressions. `callback` is the name that a function written here would go by.

    def _expressions(self, callback: str = "") -> list[_Value]:
        values = [self._expression(callback)]
        while self.accept(","):
            values.append(self._expression(callback))
        return values

    def _expression(self, callback: str = "") -> _Value:
        value, outer = self._conjunction(callback), self._realms
        while self.accept("or"):
            self._realms = outer & self._tested(value).falsy
            right = self._conjunction(callback)
            truthy = value.truthy | (value.falsy & right.truthy)
            value = _Value(truthy=truthy, falsy=value.falsy & right.falsy, operands=(right,))
        self._realms = outer
        return value

    def _conjunction(self, callback: str) -> _Value:
        value, outer = self._operation(callback), self._realms
        while self.accept("and"):
            self._realms = outer & self._tested(value).truthy
            right = self._operation(callback)
            falsy = value.falsy | (value.truthy & right.falsy)
            value = _Value(truthy=value.truthy & right.truthy, falsy=falsy, operands=(right,))
        self._realms = outer
        # In `SERVER and a or b`, the `a` is meant to be true.
        if value.operands and self.token.kind == "or" and value.operands[0].text is not None:
            value.falsy = BOTH - value.truthy
        return value

    def _operation(self, callback: str) -> _Value:
        """Precedence among these operators changes no fact, so there is none."""
        value = self._unary(callback)
        while self.token.kind in _OPERATORS:
            compares, other = self.advance().kind in ("==", "~="), self.token.kind
            self._unary(callback)
            if compares and other == "nil":
                self._tested(value)
            value = _Value()
        return value

    def _unary(self, callback: str) -> _Value:
        if self.accept("not"):
            value = self._tested(self._unary(callback))
            return _Value(truthy=value.falsy, falsy=value.truthy)
        if self.accept("-") or self.accept("#"):
            self._unary(callback)
        elif self.accept("function"):
            self._function(callback)
        elif self.token.kind == "{":
            self._table()
        elif self.token.kind == "string":
            return _Value(text=self.advance().text)
        elif self.token.kind in ("number", "nil", "true", "false", "..."):
            self.advance()
        else:
            return self._use(self._suffixed())
        return _Value()

    def _table(self) -> None:
        self.expect("{")
        while not self.accept("}"):
            key = ""
            if self.token.kind == "name" and self._peek() == "=":
                key = self.advance().text
                self.advance()
            elif self.accept("["):
                key = self._expression().text or ""
                self.expect("]")
                self.expect("=")
            self._add_member(key)
            self._expression(key)
            if not (self.accept(",") or self.accept(";")):
                self.expect("}")
                return

    def _suffixed(self) -> _Value:
        """A name with its fields and calls. Its caller notes the last part, as a use or as a definition."""
        if self.accept("("):
            inner = self._expression()
            self.expect(")")
            value = _Value(truthy=inner.truthy, falsy=inner.falsy, operands=(inner,), text=inner.text)
        else:
            value = self._variable(self.expect("name"))
        while True:
            if self.accept("."):
                value = self._field(value, self.expect("name").text)
            elif self.accept("["):
                key = self._expression().text
                self.expect("]")
                if key is None:
                    self._use(value)
                value = _Value() if key is None else self._field(value, key)
            elif self.accept(":"):
                self._use(value)
                method = self.expect("name")
                self.facts.methods.append(Use((method.text,), method.line, self._realms, True, self._certain))
                value = self._call(method.text, None)
            elif self.token.kind in ("(", "{", "string"):
                self._use(value, called=True)
                value = self._call(value.member or "".join(value.name or ()), value.name)
            else:
                return value

    def _call(self, last_name: str, name: Name | None) -> _Value:
        arguments: list[_Value] = []
        if not self.accept("("):
            arguments.append(self._unary(""))
        else:
            while not self.accept(")"):
                if arguments:
                    self.expect(",")
                event = arguments[0].text if arguments and name == ("hook", "Add") else None
                arguments.append(self._expression(event or ""))
        first = arguments[0] if arguments else _Value(text="")
        if last_name in _MAKES_ACCESSORS:
            for text in filter(None, (argument.text for argument in arguments)):
                self._add_member(f"Get{text}")
                self._add_member(f"Set{text}")
        elif name == ("DEFINE_BASECLASS",):
            self._scopes[-1]["BaseClass"] = False
        elif name == ("AddCSLuaFile",) and first.text is not None:
            self.facts.offered.append(first.text)
        elif name == ("include",):
            return _Value(included=first.text)
        elif name and len(name) == 1 and _TESTS.fullmatch(name[0]):
            self._tested(first)
        return _Value()

    # Noting facts.

    def _variable(self, token: Token) -> _Value:
        is_global = next((scope[token.text] for scope in reversed(self._scopes) if token.text in scope), True)
        if not is_global:
            return _Value()
        value = _Value(name=(token.text,), line=token.line)
        if realms := _REALM_CONSTANTS.get((token.text,)):
            value.truthy, value.falsy = realms, BOTH - realms
        return value

    def _field(self, holder: _Value, member: str) -> _Value:
        if holder.name is None:
            self._use(holder)
            return _Value(member=member)
        # Nothing past the first field can be checked, but a test of it must not count for a shorter name.
        name = (member,) if holder.name == ("_G",) else (*holder.name[:3], member)
        return _Value(name=name, member=member, line=holder.line)

    def _use(self, value: _Value, *, called: bool = False, for_value: bool = True) -> _Value:
        if value.name is not None:
            self.facts.globals.append(Use(value.name, value.line, self._realms, called, self._certain))
        if value.included:
            self.facts.includes.append(Include(value.included, self._realms, for_value))
        return value

    def _define(self, target: _Value) -> None:
        self._add_member(target.member or "")
        if target.name is not None:
            self.facts.defined[target.name] = self.facts.defined.get(target.name, NOWHERE) | self._realms
            if len(target.name) > 1:
                self._use(_Value(name=target.name[:-1], line=target.line))

    def _add_member(self, name: str) -> None:
        if name:
            self.facts.members[name] = self.facts.members.get(name, NOWHERE) | self._realms

    def _tested(self, value: _Value) -> _Value:
        if value.name is not None:
            self.facts.tested.add(value.name)
        if value.member is not None:
            self.facts.tested_members.add(value.member)
        for operand in value.operands:
            self._tested(operand)
        return value
