"""Every relative link in the manual leads to a file, and to a heading in it."""

import itertools
import re
from urllib import parse

import markdown_it
import pytest

from tests.support import REPOSITORY

PAGES = [
    REPOSITORY / 'README.md',
    REPOSITORY / 'CHANGELOG.md',
    REPOSITORY / 'CONTRIBUTING.md',
    *sorted((REPOSITORY / 'docs').glob('*.md')),
]


def tokens(page):
    return markdown_it.MarkdownIt().enable('table').parse(page.read_text())


def relative_links(page):
    for token in tokens(page):
        for child in token.children or ():
            target = child.attrGet('href') or child.attrGet('src')
            if target and not parse.urlsplit(target).scheme:
                yield target


def anchors(page):
    """Return the anchors that GitHub gives the page's headings."""
    found = set()
    for token, following in itertools.pairwise(tokens(page)):
        if token.type == 'heading_open':
            words = re.sub(r'[^\w\- ]', '', following.content.lower())
            found.add(words.replace(' ', '-'))
    return found


def resolves(page, link):
    path, _, anchor = link.partition('#')
    target = page.parent / parse.unquote(path) if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize('page', PAGES, ids=lambda page: page.name)
def test_every_relative_link_resolves(page):
    assert [link for link in relative_links(page) if not resolves(page, link)] == []


def test_the_index_links_to_every_page():
    index = REPOSITORY / 'docs' / 'index.md'
    linked = {link.partition('#')[0] for link in relative_links(index)}
    pages = {page.name for page in index.parent.glob('*.md')}
    assert pages - linked == {index.name}
