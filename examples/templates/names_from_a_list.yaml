heat_template_version: '2021-04-16'
description: One server for each name in a list.

parameters:
  server_names:
    type: comma_delimited_list
    default: [alpha, bravo]
  count:
    type: number
    default: 2

resources:
  servers:
    type: OS::Heat::ResourceGroup
    properties:
      count: {get_param: count}
      resource_def:
        type: OS::Nova::Server
        properties:
          name: {get_param: [server_names, '%index%']}
          image: F19-x86_64
          flavor: m1.small
          networks:
            - network: private
          ec2_tags:
            role: {if: [{equals: ['%index%', 0]}, leader, follower]}
