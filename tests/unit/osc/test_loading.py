"""``openstack`` loads our commands whatever it is asked to do."""

import subprocess
import sys

LOAD_EVERY_COMMAND = """
import importlib.metadata, sys
for point in importlib.metadata.distribution('nova-tags').entry_points:
    if point.group.startswith('openstack.'):
        point.load()
print(*sys.modules)
"""


def test_loading_the_commands_loads_no_slow_library():
    command = [sys.executable, '-c', LOAD_EVERY_COMMAND]
    loaded = set(subprocess.check_output(command, text=True).split())
    assert 'nova_tags.client.workbook' in loaded
    assert not loaded & {'botocore', 'nova', 'openpyxl', 'sqlalchemy'}
