# Give what falls due within ten days the tag review=due, in place of its mark.
vars:
  review: &review
    filters:
      - {type: marked-for-op, op: notify, skew: 10}
    actions:
      - {type: tag, key: review, value: due}
      - {type: remove-tag, tags: [maid_status]}

policies:
  - {<<: *review, name: review-ec2, resource: aws.ec2}
  - {<<: *review, name: review-ebs, resource: aws.ebs}
  - {<<: *review, name: review-ebs-snapshot, resource: aws.ebs-snapshot}
  - {<<: *review, name: review-ami, resource: aws.ami}
  - {<<: *review, name: review-vpc, resource: aws.vpc}
  - {<<: *review, name: review-subnet, resource: aws.subnet}
  - {<<: *review, name: review-security-group, resource: aws.security-group}
  - {<<: *review, name: review-eni, resource: aws.eni}
  - {<<: *review, name: review-route-table, resource: aws.route-table}
  - {<<: *review, name: review-elastic-ip, resource: aws.elastic-ip}
