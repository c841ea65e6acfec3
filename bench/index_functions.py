"""How long a ResourceGroup takes to validate and expand, beside stock Heat.

Run ``python -m bench.index_functions``. It needs Heat installed, and no services.
"""

import statistics
import time

from tests.support import engine

ROUNDS = 15


def group(count, name, address):
    properties = {
        'name': name,
        'image': 'F19-x86_64',
        'flavor': 'm1.small',
        'networks': [{'network': 'private', 'fixed_ip': address}],
    }
    member = {'type': 'OS::Heat::None', 'properties': properties}
    lists = {
        'names': [f'server{n}' for n in range(count)],
        'addresses': [f'10.0.{n // 256}.{n % 256}' for n in range(count)],
    }
    return {
        'heat_template_version': '2021-04-16',
        'parameters': {
            name: {'type': 'comma_delimited_list', 'default': values}
            for name, values in lists.items()
        },
        'resources': {
            'group': {
                'type': engine.GROUP,
                'properties': {'count': count, 'resource_def': member},
            }
        },
    }


def milliseconds(document, stock):
    started = time.process_time()
    loaded = engine.load(document, stock=stock)
    loaded.validate()
    members = engine.expand(loaded)
    elapsed = time.process_time() - started
    last = len(members) - 1
    assert members[str(last)]['properties']['name'] == f'server{last}'
    return 1000 * elapsed


def main():
    print('members  stock, no functions  ours, two get_param  ratio')
    for count in (250, 500, 1000, 2000, 4000):
        plain = group(count, 'server%index%', '10.0.0.%index%')
        indexed = group(
            count, *({'get_param': [p, '%index%']} for p in ('names', 'addresses'))
        )
        pairs = [
            (milliseconds(plain, True), milliseconds(indexed, False))
            for _ in range(ROUNDS)
        ]
        stock, ours = map(statistics.median, zip(*pairs, strict=True))
        print(f'{count:7}  {stock:16.0f} ms  {ours:16.0f} ms  {ours / stock:5.2f}')


if __name__ == '__main__':
    main()
