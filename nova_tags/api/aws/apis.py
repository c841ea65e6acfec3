"""The APIs that share the endpoint: where actions meet their protocol."""

from collections.abc import Mapping
from typing import NamedTuple

from nova_tags.api.aws.action import Action
from nova_tags.api.aws.ec2 import actions as ec2
from nova_tags.api.aws.protocols import aws_json, aws_query, base, ec2_query
from nova_tags.api.aws.sts import actions as sts
from nova_tags.api.aws.tagging import actions as tagging


class Api(NamedTuple):
    # The service's name in botocore.
    name: str
    protocol: type[base.Protocol]
    actions: Mapping[str, Action]


# The first whose protocol claims a request gets it.
APIS = [
    Api('resourcegroupstaggingapi', aws_json.AwsJson, tagging.ACTIONS),
    Api('sts', aws_query.AwsQuery, sts.ACTIONS),
    Api('ec2', ec2_query.Ec2Query, ec2.ACTIONS),
]
