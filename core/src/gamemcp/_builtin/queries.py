"""JMESPath, with errors worded for whoever wrote the query."""

from typing import Any

from gamemcp import ToolError

MAX_QUERY_LENGTH = 2000
_LITERALS = "Write text in single quotes and numbers or booleans in backticks: count > `2` && name == 'door'"


def check_query(query: str) -> Any:
    import jmespath

    if len(query) > MAX_QUERY_LENGTH:
        raise ToolError("invalid_query", f"A query may be {MAX_QUERY_LENGTH} characters long at most.")
    try:
        return jmespath.compile(query)
    except (ValueError, RecursionError) as error:
        reason = str(error).partition("\n")[0].rstrip(":")
        raise ToolError("invalid_query", f"{query!r} is not JMESPath ({reason}). {_LITERALS}") from None


def run_query(query: str, document: Any) -> Any:
    try:
        return check_query(query).search(document)
    except (ValueError, TypeError, RecursionError) as error:
        raise ToolError("invalid_query", f"{query!r} does not fit the result: {str(error)[:300]}") from None
