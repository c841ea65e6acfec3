[DEFAULT]
# A service's API and its workers share one process, and so this transport.
transport_url = fake:/
my_ip = 127.0.0.1
state_path = {{ data }}

[database]
connection = {{ sandbox.sqlite_url(service) }}
sqlite_synchronous = false

[oslo_concurrency]
lock_path = {{ data }}/locks

[oslo_middleware]
enable_proxy_headers_parsing = true

[keystone_authtoken]
www_authenticate_uri = {{ sandbox.url('keystone') }}
interface = public
service_token_roles = service
service_token_roles_required = true
{% include 'login.inc' %}

