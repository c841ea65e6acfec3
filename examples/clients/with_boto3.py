"""Give every instance with role=web the tag backup=daily."""

import os

import boto3

ec2 = boto3.resource('ec2', endpoint_url=os.environ['AWS_ENDPOINT_URL'])

web = ec2.instances.filter(Filters=[{'Name': 'tag:role', 'Values': ['web']}])
web.create_tags(Tags=[{'Key': 'backup', 'Value': 'daily'}])

found = ec2.meta.client.describe_tags(Filters=[{'Name': 'key', 'Values': ['backup']}])
for tag in found['Tags']:
    print(tag['ResourceId'], tag['Value'])
