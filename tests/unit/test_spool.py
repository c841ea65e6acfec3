import pytest

from nova_tags.model import errors
from nova_tags.spool import Spool


@pytest.fixture
def spool(tmp_path):
    return Spool(tmp_path / 'spool')


def drained(spool):
    documents = []
    spool.drain(documents.append)
    return documents


def test_a_document_is_handled_once_and_by_one_process(spool):
    assert spool.add('req-1', {'k': '東京'})
    seen = []
    spool.drain(lambda document: seen.append((document, drained(spool))))
    assert seen == [({'k': '東京'}, [])]
    assert drained(spool) == []


def test_a_document_that_must_wait_is_kept(spool):
    def refuse(document):
        raise errors.Unavailable('A cell')

    spool.add('req-1', {'n': 1})
    with pytest.raises(errors.Unavailable):
        spool.drain(refuse)
    assert drained(spool) == [{'n': 1}]


def test_a_damaged_file_is_set_aside_and_holds_up_no_other(spool, tmp_path):
    spool.add('req-1', {'n': 1})
    (tmp_path / 'spool' / 'req-0.json').write_text('{')
    assert drained(spool) == [{'n': 1}]
    assert (tmp_path / 'spool' / 'req-0.failed').read_text() == '{'


def test_a_directory_that_cannot_be_written_fails_no_request(spool, tmp_path):
    (tmp_path / 'spool').write_text('a file')
    assert not spool.add('req-1', {})
    assert drained(spool) == []
