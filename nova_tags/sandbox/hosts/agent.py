import sys
from importlib import metadata

from nova_tags.sandbox import layout


def prepare(sandbox: layout.Sandbox) -> None:
    """The agent has no database of its own."""


def serve(sandbox: layout.Sandbox) -> None:
    (script,) = metadata.entry_points(group='console_scripts', name='nova-tags-agent')
    sys.argv = ['nova-tags-agent', '--config-file', str(sandbox.config_file('nova'))]
    sys.exit(script.load()())
