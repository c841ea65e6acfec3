plugin: amazon.aws.aws_ec2
endpoint_url: "{{ lookup('env', 'AWS_ENDPOINT_URL') }}"
hostnames:
  - instance-id
compose:
  ansible_host: private_ip_address
keyed_groups:
  - key: tags
    prefix: tag
