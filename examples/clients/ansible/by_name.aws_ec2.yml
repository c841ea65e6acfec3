# With no "hostnames", each host has its server's host name.
plugin: amazon.aws.aws_ec2
endpoint_url: "{{ lookup('env', 'AWS_ENDPOINT_URL') }}"
compose:
  ansible_host: private_ip_address
