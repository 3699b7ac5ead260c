"""The corpus's fixture library, which the suites of each host use too."""

from pathlib import Path


def link_line(native):
    """The directive that links it. `native` is the fixture that compiles."""
    first, *others = sorted(Path(__file__).parent.glob("fixture/*.c"))
    library = native(first, *others, "-finstrument-functions", "-Wl,-Bsymbolic")
    return f"// @link: {library}\n"
