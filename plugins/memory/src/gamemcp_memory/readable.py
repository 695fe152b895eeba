"""The readable text of a download."""

import re
from contextlib import suppress

from gamemcp import ToolError

# The search for a page's main content grows faster than the page, and cannot be stopped once it runs.
MAX_ELEMENTS_SIFTED = 40_000
_TEXT_TYPE = re.compile(r"text/|.*(json|xml|javascript|yaml|toml|lua)|application/octet-stream|$")


def readable_text(body: bytes, content_type: str, charset: str | None, url: str) -> str:
    """A page's main content as Markdown, without menus and scripts. Other text comes back as it is."""
    kind = content_type.partition(";")[0].strip().lower()
    text = None
    with suppress(LookupError, ValueError):  # The server named no charset, or one that does not exist.
        text = body.decode(charset or "", errors="replace")
    plain = body.decode("utf-8-sig", errors="replace") if text is None else text
    if not _TEXT_TYPE.match(kind) or "\0" in plain:
        message = f"{url} is not text but {kind or 'binary data'}. web_fetch reads pages and text files only."
        raise ToolError("unsupported_content", message)
    if "html" not in kind:
        return plain

    import trafilatura

    page = body if text is None else text
    # By their start tags, since <br>, <p> and <li> need no end tag.
    if plain.count("<") - plain.count("</") > MAX_ELEMENTS_SIFTED:
        return trafilatura.html2txt(page)
    main = trafilatura.extract(page, url=url, output_format="markdown", include_links=True, favor_recall=True)
    return main or trafilatura.html2txt(page)
