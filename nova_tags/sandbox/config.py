"""Write the services' configuration from the files in ``etc/``."""

import shlex
import shutil
import subprocess
import sys
import sysconfig
from importlib import resources
from pathlib import Path

import jinja2

from nova_tags import conf
from nova_tags.sandbox import layout

STOCK_ETC = Path(sys.prefix, 'etc')
CINDER_PASTE = 'cinder-paste.ini'
# The sandbox's copies of the paste files that we install into.
_PASTE_FILES = {'nova': 'api-paste.ini', 'cinder': CINDER_PASTE}

_templates = jinja2.Environment(
    loader=jinja2.PackageLoader('nova_tags.sandbox', 'etc'),
    undefined=jinja2.StrictUndefined,
    keep_trailing_newline=True,
    trim_blocks=True,
)
_templates.filters['shell'] = shlex.quote
_templates.filters['python'] = repr


def render(sandbox: layout.Sandbox, template: str, **values: object) -> str:
    return _templates.get_template(template).render(
        sandbox=sandbox,
        stock_etc=STOCK_ETC,
        password=layout.PASSWORD,
        region=layout.REGION,
        **values,
    )


def write_stock(sandbox: layout.Sandbox) -> None:
    """Configure a cloud that has none of our parts."""
    for service in layout.SERVICES:
        write_stock_service(sandbox, service)
    for name in ('aodh-paste.ini', 'heat-policy.yaml', 'load-balancer.yaml'):
        (sandbox.etc / name).write_text(render(sandbox, name))
    (sandbox.root / 'clouds.yaml').write_text(render(sandbox, 'clouds.yaml'))


def write_stock_service(sandbox: layout.Sandbox, service: str) -> None:
    data = sandbox.data(service)
    text = render(sandbox, f'{service}.conf', service=service, data=data)
    sandbox.config_file(service).write_text(text)
    if paste_name := _PASTE_FILES.get(service):
        shutil.copy(STOCK_ETC / service / 'api-paste.ini', sandbox.etc / paste_name)


def install_into_nova(sandbox: layout.Sandbox) -> None:
    """Install as an operator does, with the probes of docs/operating.md."""
    paste_file = sandbox.etc / 'api-paste.ini'
    url_map = '[composite:osapi_compute]\n'
    route = '/healthcheck/ec2-tags: ec2_tags_health\n'
    route += '/metrics/ec2-tags: ec2_tags_metrics\n'
    paste_file.write_text(paste_file.read_text().replace(url_map, url_map + route))
    _append(paste_file, render(sandbox, 'nova-tags-health.ini'))
    _install(paste_file)
    text = render(sandbox, 'nova-tags.conf', actions=conf.OPT_IN_ACTIONS)
    _append(sandbox.config_file('nova'), text)


def install_into_cinder(sandbox: layout.Sandbox) -> None:
    _install(sandbox.etc / CINDER_PASTE)


def _install(paste_file: Path) -> None:
    manage = Path(sysconfig.get_path('scripts'), 'nova-tags-manage')
    done = subprocess.run(
        [manage, 'install', paste_file], capture_output=True, text=True
    )
    if done.returncode:
        raise layout.SandboxError(done.stderr.strip())


def install_into_heat(sandbox: layout.Sandbox) -> None:
    """Make the edits that docs/install.md asks of an operator."""
    plugin_dir = resources.files('heat_plugins') / 'plugin'
    text = render(sandbox, 'heat-tags.conf', plugin_dir=plugin_dir)
    _append(sandbox.config_file('heat'), text)


def _append(path: Path, text: str) -> None:
    with path.open('a') as file:
        file.write('\n' + text)
