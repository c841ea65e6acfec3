"""The files that an operator copies to ``openstack_dashboard/local/enabled``."""
