import os
import tomllib

import setuptools

# pbr would take the version from git, and so fail in a copy without .git and give a
# shallow clone another version. nova-tags-status compares versions between hosts.
with open('pyproject.toml', 'rb') as file:
    os.environ['PBR_VERSION'] = tomllib.load(file)['project']['version']

setuptools.setup(pbr=True)
