import os

from nova_tags.sandbox import layout
from nova_tags.sandbox.hosts import support


def prepare(sandbox: layout.Sandbox) -> None:
    owner = [f'--keystone-user={os.getuid()}', f'--keystone-group={os.getgid()}']
    url = sandbox.url('keystone') + '/v3'
    support.manage(
        'keystone.cmd.manage',
        ['db_sync'],
        ['fernet_setup', *owner],
        ['credential_setup', *owner],
        [
            'bootstrap',
            f'--bootstrap-password={layout.PASSWORD}',
            f'--bootstrap-region-id={layout.REGION}',
            f'--bootstrap-public-url={url}',
            f'--bootstrap-internal-url={url}',
        ],
    )


def serve(sandbox: layout.Sandbox) -> support.Applications:
    os.environ['OS_KEYSTONE_CONFIG_FILES'] = str(sandbox.config_file('keystone'))
    from keystone.wsgi import api

    return {'keystone': api.application}
