"""C# declarations of the engine's API, written from sbox-api.json. They have no bodies: they only check types.

Only the types and members that the library's source names are written, with whatever their signatures need.
"""

import re

_NAME = re.compile(r"[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*")
_DROPPED_MODIFIERS = re.compile(r"\b(?:override|virtual|abstract|sealed|readonly|new|async|unsafe|required) ")
_DEFAULT_VALUE = re.compile(r' = (?:"[^"]*"|[^,)]+)')


def stubs_for(source, types):
    words = set(re.findall(r"\w+", re.sub(r'//.*|(?<!\$)"[^"\n]*"', "", source)))
    words |= {f"{word}Attribute" for word in words}
    usable = {name for name, entry in types.items() if "<" not in name and entry["kind"] != "delegate"}
    pending = [name for name in usable if _short(name) in words and "nested_in" not in types[name]]
    pending += ["Sandbox.Internal.GlobalGameNamespace", "Sandbox.Internal.GlobalToolsNamespace"]
    members = {}
    while pending:
        if (name := pending.pop()) in members:
            continue
        entry = types[name]
        members[name] = [member for member in entry["members"] if _is_wanted(member, name, entry, words, usable)]
        mentioned = _NAME.findall(" ".join([*members[name], entry.get("base", ""), entry.get("nested_in", "")]))
        pending += usable.intersection(mentioned)
        pending += [other for other in usable if types[other].get("nested_in") == name and _short(other) in words]

    def declaration(name):
        entry = types[name]
        if entry["kind"] == "enum":
            return f"public enum {_short(name)} {{ {', '.join(members[name])} }}"
        body = [_extern(member) for member in members[name]] if entry["kind"] != "interface" else []
        body += [declaration(other) for other in members if types[other].get("nested_in") == name]
        if "class" in entry["kind"] and "static" not in entry["kind"]:
            # Without one, the compiler would supply a public constructor.
            body.append(f"private extern {_short(name)}(System.DBNull none);")
        base = entry.get("base", "")
        inherits = f" : {base}" if base in members or base.startswith("System.") else ""
        obsolete = "[System.Obsolete] " if entry.get("obsolete") else ""
        return "\n".join(
            [f"{obsolete}public {entry['kind'].replace('record ', '')} {_short(name)}{inherits} {{", *body, "}"]
        )

    tops = [(name.rpartition(".")[0], declaration(name)) for name in sorted(members) if "nested_in" not in types[name]]
    blocks = [f"namespace {namespace} {{\n{text}\n}}" if namespace else text for namespace, text in tops]
    return "\n".join(["#pragma warning disable", *blocks])


def _short(name):
    return name.rpartition(".")[2]


def _is_wanted(member, owner, entry, words, usable):
    if entry["kind"] == "enum":
        return True
    head = re.match(r".*?(\w+)(?:<[\w, ]+>)?(?:\(| \{| =|$)", member)
    conversion = "implicit operator" in member
    if head is None or " this[" in member or (" operator " in member and not conversion):
        return False
    qualified = [name for name in _NAME.findall(_DEFAULT_VALUE.sub("", member)) if "." in name]
    known = all(name in usable or name.startswith("System.") for name in qualified)
    return known and (conversion or head[1] in words)


def _extern(member):
    member = member.replace("[Obsolete]", "[System.Obsolete]")
    if "(" not in member and "{" not in member:
        return f"{member};"
    member = _DEFAULT_VALUE.sub(" = default", _DROPPED_MODIFIERS.sub("", member))
    if " event " in member:
        return f"{member};"
    member = re.sub(r"\b(public|protected) ", r"\1 extern ", member, count=1)
    return member if member.endswith("}") else f"{member};"
