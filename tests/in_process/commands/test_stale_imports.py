"""An import applies only the cells that were edited."""

import openpyxl
import pytest

from tests.in_process.commands.support import rows, tag
from tests.support import sheets

EXPORTED = {'env': 'dev', 'team': 'blue'}


@pytest.fixture
def servers(project):
    return {name: project.create_server(EXPORTED, name=name) for name in 'abc'}


@pytest.fixture(params=['tags.csv', 'tags.xlsx'])
def path(request, project, servers, tmp_path):
    tag(project, 'export', tmp_path / request.param)
    return tmp_path / request.param


def now(project):
    return {each.name: each.tags for each in project.tags.resources()}


def without(row, *columns):
    return {name: cell for name, cell in row.items() if name not in columns}


def sorted_without_the_baseline(table):
    baselines = [row['baseline'] for row in table]
    pairs = zip(table[::-1], baselines, strict=True)
    return [row | {'baseline': baseline} for row, baseline in pairs]


@pytest.mark.parametrize(
    'rearrange',
    [
        list,
        lambda table: table[::-1],
        lambda table: [row for row in table if row['name'] != 'b'],
        lambda table: [without(row, 'tag:team', 'name') for row in table],
        lambda table: [without(row, 'resource_id', 'resource_type') for row in table],
        lambda table: [dict(reversed(row.items())) for row in table],
        sorted_without_the_baseline,
    ],
    ids=['as is', 'sorted', 'rows', 'columns', 'ids', 'moved', 'partly sorted'],
)
def test_colleagues_changes_stay(project, servers, path, rearrange):
    colleague = project.colleague('member').tags
    colleague.update('instance', servers['a'], {'env': 'qa', 'new': '1'})
    colleague.update('instance', servers['b'], {'team': None})
    colleague.update('instance', servers['c'], {'team': 'red'})
    expected = now(project) | {'c': {'env': 'prod', 'team': 'red'}}
    sheets.edit(path, {'c': {'tag:env': 'prod'}})
    sheets.write(path, rearrange(sheets.read(path)))
    assert rows(tag(project, 'import', path, '-f', 'json'), 'Change') == [
        ('set env=prod',)
    ]
    assert now(project) == expected
    assert 'Nothing to change' in tag(project, 'import', path).stderr


def test_a_conflict_is_named_with_three_values_and_left(project, servers, path):
    project.tags.update('instance', servers['a'], {'env': 'qa'})
    sheets.edit(path, {'a': {'tag:env': 'prod', 'tag:team': ''}})
    done = tag(project, 'import', path, '-f', 'json', status=1)
    assert rows(done, 'Result') == [
        ('changed',),
        (
            "skipped: conflict: 'env' was 'dev' in the export, is 'prod' in the file, "
            "and is 'qa' in the cloud now",
        ),
    ]
    assert now(project)['a'] == {'env': 'qa'}


def test_an_untouched_row_never_blocks_the_file(project, servers, path):
    manager = project.colleague('manager').tags
    manager.set_policy('p', {'mode': 'enforce', 'keys': {'team': {'protected': True}}})
    manager.update('instance', servers['a'], {'team': 'red'})
    project.delete_server(servers['b'])
    sheets.edit(path, {'c': {'tag:env': 'prod'}})
    tag(project, 'import', path)
    assert now(project)['c']['env'] == 'prod'


def test_an_edit_of_a_deleted_resource_is_skipped(project, servers, path):
    project.delete_server(servers['b'])
    sheets.edit(path, {name: {'tag:env': 'prod'} for name in 'bc'})
    assert 'has been deleted' in tag(project, 'import', path, status=1).stdout
    assert now(project)['c']['env'] == 'prod'


def test_a_damaged_baseline_reverts_nothing(project, servers, path):
    project.tags.update('instance', servers['a'], {'env': 'qa'})
    sheets.write(
        path, [row | {'baseline': row['baseline'][:-8]} for row in sheets.read(path)]
    )
    assert 'baseline is damaged' in tag(project, 'import', path, status=1).stdout
    assert now(project)['a']['env'] == 'qa'


def test_with_no_baseline_an_empty_cell_removes_only_if_asked(project, servers, path):
    sheets.edit(path, {'a': {'tag:env': 'prod', 'tag:team': ''}})
    sheets.write(path, [without(row, 'baseline') for row in sheets.read(path)])
    assert '--remove-empty' in tag(project, 'import', path).stderr
    assert now(project)['a'] == {'env': 'prod', 'team': 'blue'}
    tag(project, 'import', path, '--remove-empty')
    assert now(project)['a'] == {'env': 'prod'}


def test_remove_empty_spares_what_came_after_the_baseline(project, servers, path):
    project.tags.update('instance', servers['a'], {'owner': 'ann'})
    sheets.write(path, [row | {'tag:owner': ''} for row in sheets.read(path)])
    assert 'has a baseline' in tag(project, 'import', path, '--remove-empty').stderr
    assert now(project)['a']['owner'] == 'ann'


def test_automatic_tags_have_columns_only_if_asked(project, servers, path):
    project.with_service_token().update('instance', servers['a'], {'aws:k': 'v'})
    tag(project, 'export', path)
    assert 'tag:aws:k' not in sheets.read(path)[0]
    tag(project, 'export', path, '--automatic-tags')
    assert {row['tag:aws:k'] for row in sheets.read(path)} == {'v', ''}


def test_a_workbook_has_text_cells_a_frozen_header_and_drop_downs(project, tmp_path):
    project.create_server({'code': '007', 'sum': '=1+1'})
    project.create_volume()
    manager = project.colleague('manager').tags
    manager.set_policy('all', {'keys': {'env': {'values': ['prod', 'dev', 'x*']}}})
    narrow = {'resource_types': ['volume'], 'keys': {'env': {'values': ['prod']}}}
    manager.set_policy('volumes', narrow)
    tag(project, 'export', tmp_path / 'tags.xlsx')
    book = openpyxl.load_workbook(tmp_path / 'tags.xlsx')
    sheet = book['Tags']
    assert sheet.freeze_panes == 'A2'
    assert [cell.value for cell in sheet[1]][3:6] == ['tag:code', 'tag:env', 'tag:sum']
    assert [(sheet[at].value, sheet[at].data_type) for at in ('D2', 'F2')] == [
        ('007', 's'),
        ('=1+1', 's'),
    ]
    assert (
        sheet['D2'].number_format == sheet.column_dimensions['E'].number_format == '@'
    )
    offered = {
        str(validation.sqref): [
            cell.value
            for (cell,) in book['Allowed values'][validation.formula1.split('!')[1]]
        ]
        for validation in sheet.data_validations.dataValidation
    }
    assert offered == {'E2': ['dev', 'prod'], 'E3': ['prod']}
