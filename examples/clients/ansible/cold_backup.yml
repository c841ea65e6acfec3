- name: Stop the servers with backup=cold, snapshot their volumes, and start them again
  hosts: localhost
  gather_facts: false
  module_defaults:
    group/aws:
      endpoint_url: "{{ lookup('env', 'AWS_ENDPOINT_URL') }}"
  tasks:
    - amazon.aws.ec2_instance:
        filters:
          "tag:backup": cold
        state: stopped
      register: stopped
    - amazon.aws.ec2_snapshot:
        volume_id: "{{ item }}"
        snapshot_tags:
          backup: cold
      # A root disk that is not a volume has an empty id.
      loop: >-
        {{ stopped.instances | map(attribute='block_device_mappings') | flatten
           | map(attribute='ebs.volume_id') | select | list }}
    - amazon.aws.ec2_instance:
        instance_ids: "{{ stopped.instance_ids }}"
        state: started
