"""config.json as users type it."""

import pytest

from gamemcp_gabs.config import parsing, rules


@pytest.mark.parametrize(
    ("path", "keys"),
    [(r"C:\temp\run.bat", ["target", "args"]), (r"C:\\temp\\run.bat", []), ("C:/temp/run.bat", [])],
)
def test_a_windows_path_whose_backslashes_happen_to_be_escapes_is_named(path, keys):
    text = f'{{"games": {{"a": {{"target": "{path}", "args": ["--load={path}", "two\\nlines"]}}}}}}'
    entry = parsing.check(parsing.read_document(text.encode())).games["a"]
    warnings = rules.entry_warnings("a", entry)
    assert [warning.partition(" has a backslash")[0] for warning in warnings] == [f"games.a.{key}" for key in keys]
