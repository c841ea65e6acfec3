- name: Write everything that has role=web to report.json
  hosts: localhost
  gather_facts: false
  module_defaults:
    group/aws:
      endpoint_url: "{{ lookup('env', 'AWS_ENDPOINT_URL') }}"
      filters:
        "tag:role": web
  tasks:
    - amazon.aws.ec2_instance_info:
      register: instances
    - amazon.aws.ec2_vol_info:
      register: volumes
    - amazon.aws.ec2_snapshot_info:
      register: snapshots
    - amazon.aws.ec2_ami_info:
      register: images
    - amazon.aws.ec2_vpc_net_info:
      register: vpcs
    - amazon.aws.ec2_vpc_subnet_info:
      register: subnets
    - amazon.aws.ec2_security_group_info:
      register: security_groups
    - amazon.aws.ec2_eni_info:
      register: network_interfaces
    - amazon.aws.ec2_vpc_route_table_info:
      register: route_tables
    - amazon.aws.ec2_eip_info:
      register: addresses
    - ansible.builtin.copy:
        dest: "{{ playbook_dir }}/report.json"
        content: "{{ report | to_nice_json }}"
      vars:
        report:
          instances: "{{ instances.instances }}"
          volumes: "{{ volumes.volumes }}"
          snapshots: "{{ snapshots.snapshots }}"
          images: "{{ images.images }}"
          vpcs: "{{ vpcs.vpcs }}"
          subnets: "{{ subnets.subnets }}"
          security_groups: "{{ security_groups.security_groups }}"
          network_interfaces: "{{ network_interfaces.network_interfaces }}"
          route_tables: "{{ route_tables.route_tables }}"
          addresses: "{{ addresses.addresses }}"
