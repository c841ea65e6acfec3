- name: Launch a server with its tags
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Make the server
      openstack.cloud.server:
        name: web
        image: "{{ image }}"
        flavor: "{{ flavor }}"
        network: "{{ network }}"
        auto_ip: false
        tags: ["env={{ env }}"]
