#!/bin/sh
# Give every instance with role=web the tag backup=daily.
set -eu

web=$(aws ec2 describe-instances --filters Name=tag:role,Values=web \
    --query 'Reservations[].Instances[].InstanceId' --output text)
aws ec2 create-tags --resources $web --tags Key=backup,Value=daily

aws ec2 describe-tags --filters Name=key,Values=backup \
    --query 'Tags[].[ResourceId,Value]' --output text
