auth_type = password
auth_url = {{ sandbox.url('keystone') }}/v3
username = service
password = {{ password }}
project_name = service
user_domain_id = default
project_domain_id = default
region_name = {{ region }}
