- name: Stop the servers with backup=cold, snapshot their volumes, and start them again
  hosts: localhost
  gather_facts: false
  module_defaults:
    group/aws:
      endpoint_url: "{{ lookup('env', 'AWS_ENDPOINT_URL') }}"
  tasks:
    - amazon.aws.ec2_instance_info:
        filters:
          "tag:backup": cold
      register: found
    - when: found.instances | length > 0
      block:
        - amazon.aws.ec2_instance:
            instance_ids: "{{ found.instances | map(attribute='instance_id') | list }}"
            state: stopped
        # This lists Cinder's volumes. A root disk on a compute host is not backed up.
        - amazon.aws.ec2_vol_info:
            filters:
              attachment.instance-id: "{{ found.instances | map(attribute='instance_id') | list }}"
          register: attached
        - amazon.aws.ec2_snapshot:
            volume_id: "{{ item }}"
            snapshot_tags:
              backup: cold
          loop: "{{ attached.volumes | map(attribute='id') | list }}"
      # Also after a failure, and one by one, so that no server keeps the others off.
      always:
        - amazon.aws.ec2_instance:
            instance_ids: ["{{ item }}"]
            state: started
          loop: >-
            {{ found.instances | selectattr('state.name', 'eq', 'running')
               | map(attribute='instance_id') | list }}
