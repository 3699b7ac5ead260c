"""The manual's pages, and their blocks of code."""

import re

from harness import ROOT

PAGES = {page.stem: page for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}


def blocks_of(page, languages):
    blocks = re.findall(r"^```(\w*)\n(.*?)^```", PAGES[page].read_text(), re.M | re.S)
    return [block for block in blocks if block[0] in languages.split("|")]


def block_of(page, language, start=""):
    """The only one that starts so."""
    (source,) = (source for _, source in blocks_of(page, language) if source.startswith(start))
    return source
