import csv

from tests.in_process.commands.support import PORT, rows, tag, undo_id
from tests.support.cloud import unique

AWKWARD = {
    'phone': '+4420',
    'quoted': "'+4420",
    'code': '007',
    'empty': '',
    'é; k': ' =1,"2"\n',
}


def test_export_edit_import_and_undo(project, tmp_path):
    manager = project.colleague('manager')
    manager.tags.set_policy(
        'envs', {'mode': 'enforce', 'keys': {'env': {'values': ['prod']}}}
    )
    full, bare = project.create_ports(2)
    project.tags.update(PORT, full, AWKWARD)
    path = tmp_path / 'tags.csv'
    tag(project, 'export', path, '--type', 'port', '--tag-column', 'env')
    assert 'Nothing to change' in tag(project, 'import', path).stderr
    with path.open(encoding='utf-8-sig', newline='') as file:
        sheet = {row['resource_id']: row for row in csv.DictReader(file)}
    assert [sheet[full][f'tag:{key}'] for key in ('phone', 'quoted', 'code')] == [
        *("'+4420", "''+4420", "'007")
    ]

    def save(*edited):
        with path.open('w', encoding='utf-8-sig', newline='') as file:
            writer = csv.DictWriter(file, [*sheet[full]][::-1], delimiter=';')
            writer.writeheader()
            writer.writerows([{}, *edited])

    def now():
        return [project.tags.get(PORT, each) for each in (full, bare)]

    emptied = sheet[full] | {'tag:empty': '', 'tag:env': 'prod'}
    filled = sheet[full] | {'resource_id': bare}
    for cell, cause in [
        ({'tag:env': 'prd'}, "The nearest is 'prod'"),
        ({'tag:code': 'x' * 257}, 'the limit is 256'),
    ]:
        save(emptied, filled | cell)
        (line,) = [
            each
            for each in tag(project, 'import', path, status=1).stderr.splitlines()
            if each.startswith('Line')
        ]
        # The row before it takes two lines.
        assert line.startswith('Line 5: ') and cause in line
    save(emptied, filled)
    preview = tag(project, 'import', path, '--dry-run', '-f', 'json')
    assert rows(preview, 'Change', 'Was', 'Result')[0] == (
        'set env=prod, unset empty',
        'empty=',
        'would change',
    )
    assert 'undo' not in preview.stderr
    assert now() == [AWKWARD, {}]

    imported = tag(project, 'import', path)
    kept = {key: value for key, value in AWKWARD.items() if value}
    assert now() == [kept | {'env': 'prod'}, AWKWARD]
    tag(project, 'undo', undo_id(imported))
    assert now() == [AWKWARD, {}]


def test_an_admin_exports_and_imports_every_project(cloud, project, tmp_path):
    key = unique()
    port = project.create(PORT, {key: 'old'})
    exported = tag(cloud.admin, 'export', '-', '--all-projects', '--match-tag-key', key)
    assert project.project_id in exported.stdout
    path = tmp_path / 'tags.csv'
    path.write_text(exported.stdout.replace('old', 'new'), encoding='utf-8')
    assert 'See --all-projects' in tag(cloud.admin, 'import', path, status=1).stderr
    tag(cloud.admin, 'import', path, '--all-projects')
    assert project.tags.get(PORT, port) == {key: 'new'}
