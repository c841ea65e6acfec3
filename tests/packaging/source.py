"""Copies of the source to install from, so that no build touches the checkout."""

import shutil
import subprocess

from tests.support import REPOSITORY

PACKAGES = ['db_migrations', 'heat_plugins', 'nova_tags']
BUILD_FILES = [
    '.gitignore',
    'LICENSE',
    'MANIFEST.in',
    'README.md',
    'pyproject.toml',
    'requirements.txt',
    'setup.cfg',
    'setup.py',
]


def copy_without_git(target):
    for name in PACKAGES:
        ignore = shutil.ignore_patterns('__pycache__')
        shutil.copytree(REPOSITORY / name, target / name, ignore=ignore)
    for name in BUILD_FILES:
        shutil.copy(REPOSITORY / name, target)
    return target


def run(*command, status=0, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done
