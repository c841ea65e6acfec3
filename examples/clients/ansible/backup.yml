- name: Give every instance with role=web the tag backup=daily
  hosts: tag_role_web
  gather_facts: false
  tasks:
    - name: Set the tag
      delegate_to: localhost
      amazon.aws.ec2_tag:
        endpoint_url: "{{ lookup('env', 'AWS_ENDPOINT_URL') }}"
        resource: "{{ instance_id }}"
        tags:
          backup: daily
