# Snapshot volumes with backup=daily, and keep each volume's seven newest. Run it daily.
policies:
  - name: take-snapshots
    resource: aws.ebs
    filters:
      - "tag:backup": daily
    actions: [snapshot]

  # By number and not by age, so that a volume whose backups fail keeps its last ones.
  - name: delete-surplus-snapshots
    resource: aws.ebs-snapshot
    filters:
      - "tag:custodian_snapshot": present
      - State: completed
      - type: reduce
        group-by: VolumeId
        sort-by: {key: StartTime, value_type: date}
        order: desc
        discard: 7
    actions: [delete]
