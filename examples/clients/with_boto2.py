"""Give every instance with role=web the tag backup=daily."""

import os

import boto

ec2 = boto.connect_ec2_endpoint(os.environ['AWS_ENDPOINT_URL'])

for instance in ec2.get_only_instances(filters={'tag:role': 'web'}):
    instance.add_tag('backup', 'daily')

for tag in ec2.get_all_tags({'key': 'backup'}):
    print(tag.res_id, tag.value)
