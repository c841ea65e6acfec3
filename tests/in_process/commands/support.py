import json
import re

from tests.in_process.commands.shell import openstack

PORT = 'network-interface'


def tag(user, *arguments, status=0):
    return openstack(user, 'ec2', 'tag', *arguments, status=status)


def table(user, *arguments, status=0):
    return rows(tag(user, *arguments, '-f', 'json', status=status))


def rows(result, *columns):
    found = json.loads(result.stdout)
    return [tuple(row[each] for each in columns) for row in found] if columns else found


def undo_id(result):
    (found,) = re.findall(r': openstack ec2 tag undo (\S+)', result.stderr)
    return found


def ports(user, *tag_sets):
    return [user.create(PORT, tags) for tags in tag_sets]


def tags_of(user, made):
    return [user.tags.get(PORT, port) for port in made]
