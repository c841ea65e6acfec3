import pathlib
import re

import pytest
import yaml

from heat_plugins import conf as heat_conf
from nova_tags import conf, policy

ETC = pathlib.Path(__file__).parents[2] / 'etc'


@pytest.mark.parametrize(('name', 'module'), [('nova', conf), ('heat', heat_conf)])
def test_the_sample_lists_every_option(name, module):
    listed = re.findall(r'^#(\w+) =', (ETC / f'{name}.conf.sample').read_text(), re.M)
    assert set(listed) >= {o.dest for _, options in module.list_opts() for o in options}


def test_the_sample_has_the_default_policy():
    uncommented = re.sub(
        r'^#"', '"', (ETC / 'policy.yaml.sample').read_text(), flags=re.M
    )
    assert yaml.safe_load(uncommented) == {
        each.name: each.check_str for each in policy.list_rules()
    }
