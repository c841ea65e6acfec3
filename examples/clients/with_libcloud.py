"""Give every instance with role=web the tag backup=daily."""

import os
import urllib.parse

from libcloud.compute.drivers.ec2 import EC2NodeDriver

url = urllib.parse.urlsplit(os.environ['AWS_ENDPOINT_URL'])


class Driver(EC2NodeDriver):
    path = url.path


ec2 = Driver(
    os.environ['AWS_ACCESS_KEY_ID'],
    os.environ['AWS_SECRET_ACCESS_KEY'],
    secure=url.scheme == 'https',
    host=url.hostname,
    port=url.port,
    # libcloud takes only AWS's own regions. Any of them will do.
    region='us-east-1',
    signature_version='4',
)

for node in ec2.list_nodes(ex_filters={'tag:role': 'web'}):
    ec2.ex_create_tags(node, {'backup': 'daily'})
    print(node.id, node.state, *node.private_ips)
