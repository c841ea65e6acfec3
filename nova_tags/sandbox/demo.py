"""The main job: Heat tags its servers, and boto3 and the native API find them."""

import shlex
import sys
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from urllib import parse

from nova_tags import client
from nova_tags.sandbox import clients, config, dashboard, layout

STACK = 'shop'


def run(sandbox: layout.Sandbox) -> None:
    cloud = clients.connect(sandbox, 'demo')
    print(f'\nHeat creates the stack "{STACK}": an instance and an auto scaling group')
    _create_stack(clients.heat(cloud), config.render(sandbox, 'demo-stack.yaml'))

    keys = clients.create_ec2_keys(cloud)
    ec2 = clients.ec2(sandbox.ec2_url, keys)
    print(f'\nboto3: describe_instances, tag:aws:cloudformation:stack-name = {STACK}')
    answer = ec2.describe_instances(
        Filters=[{'Name': 'tag:aws:cloudformation:stack-name', 'Values': [STACK]}]
    )
    cloud.identity.delete(
        f'/users/{cloud.current_user_id}/credentials/OS-EC2/{keys["access"]}'
    )
    for reservation in answer['Reservations']:
        for instance in reservation['Instances']:
            zone = instance['Placement']['AvailabilityZone']
            print(f'  {instance["InstanceId"]}  {instance["PrivateIpAddress"]}  {zone}')
            _print_tags((tag['Key'], tag['Value']) for tag in instance['Tags'])

    for query in ({'tag:role': 'web'}, {'tag:aws:cloudformation:logical-id': 'Data*'}):
        path = '/servers?' + parse.urlencode(query, safe=':*')
        print(f'\nNative API: GET {path}')
        servers = cloud.compute.get(path, raise_exc=True).json()['servers']
        for server in servers:
            print(f'  {server["id"]}  {server["name"]}')
    print(f'\nNative API: GET /os-ec2-tags/instance/{servers[0]["id"]}')
    _print_tags(client.Client(cloud.compute).get('instance', servers[0]['id']).items())

    if sandbox.has_dashboard:
        print('\nFor the dashboard: more resources, tag policies and some history')
        dashboard.furnish(sandbox)

    tools = shlex.quote(str(Path(sys.executable).parent))
    print('\n' + config.render(sandbox, 'demo-next.txt', tools=tools), end='')


def _create_stack(heat: Any, template: str) -> None:
    if any(heat.stacks.list(filters={'name': STACK})):
        heat.stacks.update(STACK, template=template)
    else:
        heat.stacks.create(stack_name=STACK, template=template, timeout_mins=5)
    while (stack := heat.stacks.get(STACK)).status == 'IN_PROGRESS':
        time.sleep(0.5)
    if stack.status != 'COMPLETE':
        raise layout.SandboxError(f'The stack failed: {stack.stack_status_reason}')
    print(f'  {stack.stack_status}')


def _print_tags(tags: Iterable[tuple[str, str]]) -> None:
    for key, value in tags:
        print(f'      {key} = {value}')
