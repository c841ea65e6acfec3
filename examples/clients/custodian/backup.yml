# Snapshot volumes with backup=daily, and keep those snapshots for a week. Run it daily.
policies:
  - name: take-snapshots
    resource: aws.ebs
    filters:
      - "tag:backup": daily
    actions: [snapshot]

  - name: delete-old-snapshots
    resource: aws.ebs-snapshot
    filters:
      - "tag:custodian_snapshot": present
      - {type: age, days: 7, op: ge}
    actions: [delete]
