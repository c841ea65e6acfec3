"""Both formats, opened and saved by LibreOffice Calc."""

import subprocess

import pytest

from tests.in_process.commands.support import rows, tag
from tests.support import sheets

AWKWARD = {
    'code': '007',
    'date': '2026-03-01',
    'empty': '',
    'escape': '_x0041_',
    'flag': 'true',
    'lines': 'a\r\nb\nc',
    'padded': ' a ',
    'phone': '+4420',
    'quoted': "'a",
    'sum': '=1+1',
    'é; k': '"ü", 日本',
}
# Commas, double quotes and UTF-8.
CSV_OPTIONS = 'Text - txt - csv (StarCalc):44,34,76'


def save_as(path, suffix, home):
    target = f'csv:{CSV_OPTIONS}' if suffix == 'csv' else suffix
    source = [f'--infilter={CSV_OPTIONS}'] if path.suffix == '.csv' else []
    directory = path.parent / 'saved'
    command = ['soffice', f'-env:UserInstallation={home.as_uri()}', '--headless']
    command += [*source, '--convert-to', target, '--outdir', directory, path]
    subprocess.run(command, check=True, capture_output=True, timeout=120)
    return directory / f'{path.stem}.{suffix}'


@pytest.mark.parametrize(
    ('exported', 'saved'),
    [('csv', 'csv'), ('xlsx', 'xlsx'), ('csv', 'xlsx'), ('xlsx', 'csv')],
)
def test_a_round_trip_changes_only_the_edited_cell(
    project, tmp_path_factory, exported, saved
):
    home = tmp_path_factory.getbasetemp() / 'libreoffice'
    server = project.create_server(AWKWARD | {'env': 'dev', 'team': 'blue'}, name='web')
    path = tmp_path_factory.mktemp('sheet') / f'tags.{exported}'
    tag(project, 'export', path)
    project.colleague('member').tags.update('instance', server, {'team': 'red'})

    path = save_as(path, saved, home)
    assert 'Nothing to change' in tag(project, 'import', path).stderr
    sheets.edit(path, {'web': {'tag:env': 'prod'}})
    # Opened again as CSV, a workbook's 007 becomes 7, which the import has to skip.
    status = int((exported, saved) == ('xlsx', 'csv'))
    done = tag(
        project, 'import', save_as(path, saved, home), '-f', 'json', status=status
    )
    assert rows(done, 'Change', 'Result')[0] == ('set env=prod', 'changed')
    assert project.tags.get('instance', server) == AWKWARD | {
        'env': 'prod',
        'team': 'red',
    }
