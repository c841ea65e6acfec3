"""Every way to install gives the same version, files, entry points and requirements.

The builds use this environment's pbr and setuptools, and download nothing.
test_install_package.py has a build in isolation, and installs the requirements.
"""

import importlib.metadata
import os
import sys
import tomllib

import pytest
from packaging.requirements import Requirement

from tests.packaging.source import PACKAGES, copy_without_git, run
from tests.support import REPOSITORY

PROJECT = tomllib.loads((REPOSITORY / 'pyproject.toml').read_text())['project']
PIP = [sys.executable, '-m', 'pip', '--disable-pip-version-check']
OFFLINE = ['--no-deps', '--no-index', '--no-build-isolation', '--no-cache-dir']


def git(directory, *arguments):
    identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com']
    return run('git', *identity, *arguments, cwd=directory).stdout


@pytest.fixture
def copy(tmp_path):
    return copy_without_git(tmp_path / 'source')


@pytest.fixture
def checkout(copy):
    """A repository of two commits, with no tags."""
    git(copy, 'init')
    git(copy, 'commit', '--allow-empty', '-m', 'First')
    git(copy, 'add', '.')
    git(copy, 'commit', '-m', 'Second')
    return copy


@pytest.fixture
def shallow_clone(checkout, tmp_path):
    git(tmp_path, 'clone', '--depth=1', checkout.as_uri(), 'shallow')
    return tmp_path / 'shallow'


@pytest.fixture
def worktree(checkout, tmp_path):
    git(checkout, 'worktree', 'add', tmp_path / 'worktree')
    return tmp_path / 'worktree'


@pytest.fixture
def install(tmp_path):
    """Install into a new directory, check the metadata, and return the directory."""

    def install(*arguments, **variables):
        target = tmp_path / 'installed'
        command = [*PIP, 'install', *OFFLINE, '--no-compile', '--target', target]
        run(*command, *arguments, env={**os.environ, **variables})
        (distribution,) = importlib.metadata.distributions(path=[str(target)])
        assert distribution.version == PROJECT['version']
        assert_entry_points(distribution)
        assert_requirements(distribution)
        return target

    return install


def assert_entry_points(distribution):
    groups = {'console_scripts': PROJECT['scripts'], **PROJECT['entry-points']}
    found = {}
    for point in distribution.entry_points:
        found.setdefault(point.group, {})[point.name] = point.value
    assert found == groups


def assert_requirements(distribution):
    lines = (REPOSITORY / 'requirements.txt').read_text().splitlines()
    listed = {Requirement(line) for line in lines if not line.startswith('#')}
    found = [Requirement(line) for line in distribution.requires]
    assert {requirement for requirement in found if not requirement.marker} == listed
    extras = distribution.metadata.get_all('Provides-Extra')
    assert sorted(extras) == ['dashboard', 'sandbox', 'server']


def package_files(root):
    return {
        path.relative_to(root)
        for package in PACKAGES
        for path in (root / package).rglob('*')
        if path.is_file() and '__pycache__' not in path.parts
    }


def assert_complete(target):
    assert package_files(target) == package_files(REPOSITORY)
    directories = {path.name for path in target.iterdir() if not path.suffix}
    assert directories == {*PACKAGES, 'bin'}


def test_from_a_checkout(install, checkout):
    assert_complete(install(checkout))
    assert git(checkout, 'status', '--porcelain') == ''
    assert not (checkout / 'AUTHORS').exists()
    assert not (checkout / 'ChangeLog').exists()


def test_from_a_copy_without_git(install, copy):
    assert_complete(install(copy))


def test_from_a_git_url_with_a_tag_and_another_projects_version(install, checkout):
    git(checkout, 'tag', '-a', '-m', 'Tagged', '7.0.0')
    url = f'nova-tags[server]@git+{checkout.as_uri()}'
    assert_complete(install(url, PBR_VERSION='34.0.0'))


def test_from_a_wheel_built_from_an_sdist(install, copy, tmp_path):
    run(sys.executable, '-c', 'import pbr.build as b; b.build_sdist("..")', cwd=copy)
    (sdist,) = tmp_path.glob('*.tar.gz')
    run(*PIP, 'wheel', *OFFLINE, '--wheel-dir', tmp_path, sdist)
    (wheel,) = tmp_path.glob('*.whl')
    assert_complete(install(wheel))


@pytest.mark.parametrize('kind', ['copy', 'checkout', 'shallow_clone', 'worktree'])
def test_editable(install, request, kind, tmp_path):
    source = request.getfixturevalue(kind)
    target = install('--editable', source)
    program = (
        f'import importlib, site; site.addsitedir({str(target)!r})\n'
        f'for name in {PACKAGES}: print(*importlib.import_module(name).__path__)'
    )
    found = run(sys.executable, '-IS', '-c', program, cwd=tmp_path).stdout
    assert found.splitlines() == [str(source / package) for package in PACKAGES]
    assert not (source / 'AUTHORS').exists()
    assert not (source / 'ChangeLog').exists()
