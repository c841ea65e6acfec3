# Tag what has role=web and no backup tag, and mark it for a notice in a week.
vars:
  mark: &mark
    filters:
      - "tag:role": web
      - "tag:backup": absent
    actions:
      - {type: tag, key: backup, value: daily}
      - {type: mark-for-op, op: notify, days: 7}

policies:
  - {<<: *mark, name: mark-ec2, resource: aws.ec2}
  - {<<: *mark, name: mark-ebs, resource: aws.ebs}
  - {<<: *mark, name: mark-ebs-snapshot, resource: aws.ebs-snapshot}
  - {<<: *mark, name: mark-ami, resource: aws.ami}
  - {<<: *mark, name: mark-vpc, resource: aws.vpc}
  - {<<: *mark, name: mark-subnet, resource: aws.subnet}
  - {<<: *mark, name: mark-security-group, resource: aws.security-group}
  - {<<: *mark, name: mark-eni, resource: aws.eni}
  - {<<: *mark, name: mark-route-table, resource: aws.route-table}
  - {<<: *mark, name: mark-elastic-ip, resource: aws.elastic-ip}
