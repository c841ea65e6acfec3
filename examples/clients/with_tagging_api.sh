#!/bin/sh
# Give everything with role=web, of whatever type, the tag backup=daily.
set -eu

arns() {
    aws resourcegroupstaggingapi get-resources --tag-filters "$1" \
        --query 'ResourceTagMappingList[].[ResourceARN]' --output text
}

aws sts get-caller-identity --query Account --output text

# A call takes 20 ARNs, and prints those that it could not tag.
arns Key=role,Values=web | xargs -r -n 20 aws resourcegroupstaggingapi tag-resources \
    --tags backup=daily --output text --resource-arn-list

arns Key=backup,Values=daily
