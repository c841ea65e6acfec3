clouds:
{% for name in ['admin', 'demo', 'manager', 'other', 'service'] %}
  {{ name }}:
    region_name: {{ region }}
    auth:
      auth_url: {{ sandbox.url('keystone') }}/v3
      username: {{ name }}
      password: {{ password }}
      project_name: {{ 'demo' if name == 'manager' else name }}
      user_domain_id: default
      project_domain_id: default
{% endfor %}
