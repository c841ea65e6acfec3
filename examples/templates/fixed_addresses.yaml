heat_template_version: '2021-04-16'
description: Each server gets its own port, with an address from a list.

parameters:
  addresses:
    type: comma_delimited_list
    default: [10.9.0.11, 10.9.0.12]

resources:
  network:
    type: OS::Neutron::Net
    properties:
      name: fixed

  subnet:
    type: OS::Neutron::Subnet
    properties:
      network: {get_resource: network}
      cidr: 10.9.0.0/24

  ports:
    type: OS::Heat::ResourceGroup
    properties:
      count: 2
      resource_def:
        type: OS::Neutron::Port
        properties:
          network: {get_resource: network}
          fixed_ips:
            - subnet: {get_resource: subnet}
              ip_address: {get_param: [addresses, '%index%']}

  servers:
    type: OS::Heat::ResourceGroup
    properties:
      count: 2
      resource_def:
        type: OS::Nova::Server
        properties:
          image: F19-x86_64
          flavor: m1.small
          networks:
            - port: {get_attr: [ports, 'resource.%index%']}
