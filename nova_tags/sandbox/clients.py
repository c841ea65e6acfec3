"""Clients of a sandbox that talk to it alone, whatever the environment says."""

import functools
import os
from typing import Any

import boto3
import openstack
import yaml
from botocore import config as botocore_config
from botocore import session as botocore_session
from heatclient import client as heat_client

from nova_tags.sandbox import layout


def connect(sandbox: layout.Sandbox, cloud: str, **overrides: str) -> Any:
    """Log in as one of the clouds in clouds.yaml; ``overrides`` change its login."""
    clouds = yaml.safe_load((sandbox.root / 'clouds.yaml').read_text())['clouds']
    clouds[cloud]['auth'].update(overrides)
    connection = openstack.connect(
        load_yaml_config=False, load_envvars=False, **clouds[cloud]
    )
    connection.session.session.trust_env = False
    return connection


def create_ec2_keys(connection: Any, maker: Any = None) -> dict[str, str]:
    """Do as ``openstack ec2 credentials create`` does."""
    response = (maker or connection).identity.post(
        f'/users/{connection.current_user_id}/credentials/OS-EC2',
        json={'tenant_id': connection.current_project_id},
        raise_exc=True,
    )
    return response.json()['credential']


def aws(
    service: str,
    url: str,
    keys: dict[str, str],
    region: str = layout.REGION,
    ca_file: str | None = None,
    **config: Any,
) -> Any:
    os.environ['AWS_EC2_METADATA_DISABLED'] = 'true'
    # No profile, so that the user's AWS settings play no part.
    session = botocore_session.Session({'profile': (None, None, None, None)})
    return boto3.Session(botocore_session=session).client(
        service,
        endpoint_url=url,
        region_name=region,
        verify=ca_file,
        aws_access_key_id=keys['access'],
        aws_secret_access_key=keys['secret'],
        config=botocore_config.Config(
            proxies={}, retries={'total_max_attempts': 1}, **config
        ),
    )


ec2 = functools.partial(aws, 'ec2')


def heat(connection: Any) -> Any:
    return heat_client.Client(
        '1',
        session=connection.session,
        service_type='orchestration',
        region_name=layout.REGION,
    )
