scrape_configs:
  - job_name: web
    ec2_sd_configs:
      - endpoint: http://127.0.0.1:18005/services/Cloud
        region: RegionOne
        port: 9100
        filters:
          - name: tag:role
            values: [web]
    relabel_configs:
      - source_labels: [__meta_ec2_instance_id]
        target_label: instance
      - source_labels: [__meta_ec2_tag_env]
        target_label: env
