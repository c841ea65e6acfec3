import argparse
import io
import subprocess

import pytest

from nova_tags.client import terminal
from nova_tags.model import errors
from nova_tags.osc import output

AWKWARD = 'a\r\x7f\x9b\u202eb'
ESCAPED = r'a\r\x7f\x9b\u202eb'


class Terminal(io.StringIO):
    def isatty(self):
        return True


def as_shell(tags, prefix=''):
    stream, given = io.StringIO(), argparse.Namespace(prefix=prefix, variables=[])
    output.ShellFormatter().emit_one(list(tags), list(tags.values()), stream, given)
    return stream.getvalue()


@pytest.mark.parametrize(
    ('key', 'variable'),
    [
        ('Cost-Center', 'cost_center'),
        ('aws:a b', 'aws_a_b'),
        ('x;echo${IFS}key;y', 'x_echo__ifs_key_y'),
        ('1st', 'tag_1st'),
        ('path', 'tag_path'),
        ('https_proxy', 'tag_https_proxy'),
    ],
)
def test_a_shell_reads_each_tag_as_text(key, variable):
    value = '$(echo a) `echo b` "c" \\" \'d\' $HOME ! \\\n東京\\'
    script = f'eval "$1"; printf %s "${variable}"'
    command = ['sh', '-ec', script, 'sh', as_shell({key: value})]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == (value, '')


def test_two_keys_never_share_a_variable():
    assert as_shell({'path': 'v'}, 'my_') == 'my_path="v"\n'
    with pytest.raises(errors.InvalidInput, match="'Env' and 'env'"):
        as_shell({'Env': '1', 'env': '2'})


@pytest.mark.parametrize('formatter', ['value', 'csv', 'shell'])
def test_a_terminal_gets_escapes_and_a_pipe_the_exact_text(formatter):
    assert output.as_text(AWKWARD, formatter, Terminal()) == ESCAPED
    assert output.as_text(AWKWARD, formatter, io.StringIO()) == AWKWARD


def test_a_document_keeps_its_lines_on_a_terminal():
    assert terminal.document(f'{AWKWARD}\r\né', Terminal()) == f'{ESCAPED}\né'
