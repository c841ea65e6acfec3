import datetime
import io
import types
import zipfile

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nova_tags import client
from nova_tags.client import baseline, spreadsheet
from nova_tags.model import rules

WEB = 'aaaaaaaa-1111-4111-8111-aaaaaaaaaaaa'
NO_POLICIES = types.SimpleNamespace(policies=list, info=lambda: {'project_id': 'mine'})
pieces = st.sampled_from([*'\'"=+#\t\r\n 07', '_x0041_']) | st.characters(codec='utf-8')
texts = st.lists(pieces, max_size=5).map(
    lambda some: rules.UNSTORABLE.sub('', ''.join(some))
)


def workbook(*rows, number_format=None, sheets=1):
    book = openpyxl.Workbook()
    for sheet in [book.active, *(book.create_sheet() for _ in range(sheets - 1))]:
        for row in rows:
            sheet.append(row)
        if number_format:
            sheet['B2'].number_format = number_format
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def with_cell(value, **options):
    return workbook(['resource_id', 'tag:k'], [WEB, value], **options)


@settings(max_examples=30)
@given(st.dictionaries(texts.filter(bool), texts, max_size=3))
def test_any_tags_survive_a_workbook(tags):
    resource = client.Resource('instance', WEB, 'i-a', 'web', tags)
    (row,) = spreadsheet.read(spreadsheet.write_workbook(NO_POLICIES, [resource])).rows
    assert row.tags == tags
    assert all(baseline.decode(row.baseline).holds(*tag) for tag in tags.items())


def test_the_baseline_of_the_largest_tags_fits_a_cell():
    def noise(start, length):
        return ''.join(chr(0x10000 + pow(start + n, 5, 0xFFFF1)) for n in range(length))

    tags = {noise(1000 * n, 128): noise(1000 * n + 500, 256) for n in range(50)}
    cell = baseline.encode(WEB, tags, is_for_workbook=True)
    assert len(cell) < 32_767
    key, value = tags.popitem()
    assert baseline.decode(cell).holds(key, value)
    assert not baseline.decode(cell).holds(key, value[:-1] + 'x')


@pytest.mark.parametrize(
    ('value', 'number_format', 'text'),
    [
        (42, None, '42'),
        (1.5, None, '1.5'),
        (datetime.date(2027, 3, 1), 'yyyy\\-mm\\-dd', '2027-03-01'),
    ],
)
def test_a_cell_that_shows_just_its_value_is_text(value, number_format, text):
    (row,) = spreadsheet.read(with_cell(value, number_format=number_format)).rows
    assert row.tags == {'k': text}


def test_a_title_and_empty_rows_are_passed_over():
    content = workbook(['Our tags'], [], ['resource_id', 'tag:k'], [], [WEB])
    (row,) = spreadsheet.read(content).rows
    assert (row.line, row.tags, row.cut_off) == (5, {'k': None}, [])


def archive(size):
    file = io.BytesIO()
    with (
        zipfile.ZipFile(file, 'w', zipfile.ZIP_DEFLATED, compresslevel=1) as packed,
        packed.open('part', 'w') as part,
    ):
        for _ in range(size):
            part.write(bytes(1 << 20))
    return file.getvalue()


@pytest.mark.parametrize(
    ('content', 'message'),
    [
        (
            lambda: with_cell(42, number_format='0000'),
            'Line 2: The cell B2 is not text',
        ),
        (lambda: with_cell(True), 'B2 is not text'),
        (
            lambda: with_cell(datetime.date(2027, 3, 1), number_format='d-mmm'),
            'not text',
        ),
        (lambda: with_cell('#N/A'), 'shows the error'),
        (lambda: with_cell('=1+1'), 'formula with no result'),
        (lambda: with_cell('x', sheets=2), 'Several sheets'),
        (lambda: workbook([WEB, 'x'], ['resource_id', 'tag:k']), 'above the header'),
        (lambda: workbook(['a', 'b']), 'no header line'),
        (lambda: with_cell('x')[:-50], 'cannot be read as an Excel workbook'),
        (lambda: b'\xd0\xcf\x11\xe0old', 'Save it as .xlsx'),
        (lambda: archive(257), '256 MiB when unpacked'),
    ],
    ids=range(11),
)
def test_a_bad_workbook_is_refused_with_the_cause(content, message):
    with pytest.raises(client.InvalidInput, match=message):
        spreadsheet.read(content())
