# Give servers with env=scratch a week's notice, then delete them. Run it daily.
policies:
  - name: give-notice
    resource: aws.ec2
    filters:
      - "tag:env": scratch
      - "tag:maid_status": absent
    actions:
      - {type: mark-for-op, op: terminate, days: 7}

  - name: terminate-the-expired
    resource: aws.ec2
    filters:
      - "tag:env": scratch
      - {type: marked-for-op, op: terminate}
    actions: [terminate]
