"""Arguments for any tool, drawn from its schema: valid ones, and ones with a single thing wrong."""

from hypothesis import given, seed, settings
from hypothesis import strategies as st

# No text may name a place outside the test's folders, so none has a slash, a tilde or two dots.
_AWKWARD = ["", " ", "é门😀", "a\"b'c]]--\n;%s", "\0", "0", "x" * 300, "con", "a.toml", "#ff0000"]
_TEXT = st.sampled_from(_AWKWARD) | st.text(st.characters(codec="utf-8", exclude_characters="/\\~.:"), max_size=8)
_WRONG = st.sampled_from([None, True, -1, 0.5, 1e308, -1e308, 2**70, "NaN", "text", [], [[]], [None] * 3, {}, {"": {}}])


def examples(schema, names, count, number=0):
    """`count` sets of arguments. Text is often one of `names`, so that calls get past their look-ups."""
    found = []
    valid = _valid(schema, st.sampled_from(names))

    @seed(number)
    @settings(max_examples=count, derandomize=False)
    @given(st.one_of(valid, valid, valid.flatmap(lambda arguments: _spoilt(arguments, schema))))
    def collect(arguments):
        found.append(arguments)

    collect()
    return found


def _valid(schema, names):
    if "anyOf" in schema:
        return st.one_of([_valid(variant, names) for variant in schema["anyOf"]])
    if "enum" in schema:
        return st.sampled_from(schema["enum"])
    match schema.get("type"):
        case "object" if "properties" in schema:
            fields = {name: _valid(child, names) for name, child in schema["properties"].items()}
            required = {name: fields.pop(name) for name in schema.get("required", ())}
            # A few at a time: with many, one is nearly always refused and hides the rest.
            chosen = st.lists(st.sampled_from(list(fields)), max_size=3) if fields else st.just([])
            return chosen.flatmap(lambda keys: st.fixed_dictionaries(required | {key: fields[key] for key in keys}))
        case "object":
            return st.dictionaries(names, _WRONG, max_size=2)
        case "array":
            least = schema.get("minItems", 0)
            most = min(schema.get("maxItems", least + 3), least + 3)
            return st.lists(_valid(schema["items"], names), min_size=least, max_size=most)
        case "integer" | "number":
            return _numbers(schema)
        case "boolean":
            return st.booleans()
        case "string":
            return st.one_of(names, names, _TEXT)
    return _WRONG


def _numbers(schema):
    low = schema.get("minimum", schema.get("exclusiveMinimum", -3))
    high = schema.get("maximum", schema.get("exclusiveMaximum", 1000))
    small = [0, 1, 2, 20] if schema["type"] == "integer" else [0, 1e-9, 0.5, 1, 2, 20]
    return st.sampled_from([*(value for value in small if low <= value <= high), low, high])


def _spoilt(arguments, schema):
    keys = st.sampled_from([*schema["properties"], "unheard_of"])
    return st.builds(lambda key, value: arguments | {key: value}, keys, _WRONG)
