import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nova_tags import client
from nova_tags.client import cells, spreadsheet

WEB, DB = (f'{digit * 8}-1111-4111-8111-{digit * 12}' for digit in 'ab')
CLEAN = [
    ['resource_type', 'resource_id', 'name', 'tag:env', 'tag:note'],
    ['instance', WEB, 'web', 'prod', 'a, b; "é"'],
    ['instance', DB, 'db', '', "'"],
]
MEANT = [
    ('instance', WEB, 'web', {'env': 'prod', 'note': 'a, b; "é"'}),
    ('instance', DB, 'db', {'env': None, 'note': ''}),
]
texts = st.text(
    st.sampled_from('\'"=+-@,;\t\r\n 07ea') | st.characters(codec='utf-8'), max_size=6
)


def saved(table, encoding='utf-8', **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(table)
    return text.getvalue().encode(encoding)


def meaning(content):
    return [row[1:5] for row in spreadsheet.read(content).rows]


@given(
    st.dictionaries(texts.filter(bool), texts, max_size=4),
    texts,
    st.sampled_from(',;\t'),
)
def test_any_tags_survive_an_export_that_is_opened_and_saved(tags, name, delimiter):
    exported = spreadsheet.write(
        [
            client.Resource('instance', WEB, 'i-a', name, tags),
            client.Resource('volume', DB, 'vol-b', None, {}),
        ]
    )
    opened = csv.reader(io.StringIO(exported.decode('utf-8-sig'), newline=''))
    for content in (exported, saved(opened, delimiter=delimiter)):
        assert meaning(content) == [
            ('instance', WEB, name or None, tags),
            ('volume', DB, None, dict.fromkeys(tags)),
        ]


@pytest.mark.parametrize(
    'text',
    [
        *('+4420', "'+4420", '007', '=1+1', '@a', '-a', '#N/A', '', ' a', '\t=1'),
        *('1e5', '1.10', '5%', '1/2', '2026-03-01', 'Mar-1', '9:30 PM', 'true'),
        *('MARCH1', '1. Okt', 'Okt 2026'),
    ],
)
def test_what_a_spreadsheet_would_convert_is_quoted(text):
    assert cells.write(text) == f"'{text}"


@pytest.mark.parametrize('text', ['prod', 'web1', 'web-1', "o'brien", 'a=b', 'v1.10'])
def test_plain_text_is_written_plainly(text):
    assert cells.write(text) == text


@pytest.mark.parametrize('text', ['+4420', '007', '=1+1'])
def test_a_cell_that_was_typed_without_a_quote_is_text_too(text):
    assert cells.read(text) == text


@pytest.mark.parametrize(
    'content',
    [
        saved(CLEAN),
        saved(CLEAN, 'utf-8-sig', delimiter=';'),
        saved(CLEAN, delimiter='\t', lineterminator='\r'),
        saved(CLEAN, quoting=csv.QUOTE_ALL, lineterminator='\n').rstrip(),
        b'sep=;\r\n' + saved(CLEAN, delimiter=';'),
        saved([['Our tags', '', ''], [], *CLEAN]),
        saved([*CLEAN[:2], [], [''] * 5, CLEAN[2], [' ']]),
        saved(row[::-1] for row in CLEAN),
        saved(['', *row, '', ''] for row in CLEAN),
        saved([*CLEAN[:2], CLEAN[0], CLEAN[2]]),
        saved(
            [
                ['Resource Type', ' RESOURCE_ID', 'Name ', 'Tag: env', 'tag:note '],
                ['Server', f' {WEB} ', 'web', ' prod ', CLEAN[1][4]],
                CLEAN[2],
            ]
        ),
    ],
    ids=range(11),
)
def test_a_file_means_the_same_however_it_was_saved(content):
    assert meaning(content) == MEANT


@pytest.mark.parametrize(
    ('content', 'message'),
    [
        (b'', 'no header line'),
        (saved(CLEAN[1:]), 'no header line'),
        (saved(CLEAN, 'cp1252'), 'not UTF-8'),
        (saved(CLEAN, 'utf-16'), 'not UTF-8'),
        (b'resource_id,env', 'Line 1: No column is named tag:KEY'),
        (saved([*r, r[3]] for r in CLEAN), "Line 1: There are 2 columns 'tag:env'"),
        (saved([*CLEAN, [], [*CLEAN[1], 'more']]), 'Line 5: A cell is in a column'),
        (saved(CLEAN) + b'instance,x,"open\r\n,,\r\n', 'Line 4: Its quotes'),
        (saved([CLEAN[1], CLEAN[0], CLEAN[2]]), 'Line 1: It is above the header'),
    ],
    ids=range(9),
)
def test_a_bad_file_is_refused_with_the_cause(content, message):
    with pytest.raises(client.InvalidInput, match=message):
        spreadsheet.read(content)


def test_rows_are_numbered_by_the_line_that_they_start_on():
    table = [['Title'], CLEAN[0], [*CLEAN[1][:4], 'two\nlines'], [], CLEAN[2]]
    assert [row.line for row in spreadsheet.read(saved(table)).rows] == [3, 6]


def test_a_column_that_is_ignored_is_named():
    (warning,) = spreadsheet.read(b'resource_id,tag:env,Owner\n').warnings
    assert warning == "The column 'Owner' is ignored. For a tag, name it 'tag:Owner'."
