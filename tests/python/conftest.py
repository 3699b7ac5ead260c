import pytest
from corpus.fixture_library import link_line

import isthmus


@pytest.fixture(scope="session")
def link(native):
    """The directive that links the corpus's fixture library."""
    return link_line(native)


@pytest.fixture(scope="session")
def declare(link):
    return lambda text: isthmus.declare(link + text)
