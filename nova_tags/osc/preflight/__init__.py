"""What switching the Heat plugin on or off would do to the stacks of a cloud."""

from nova_tags.osc.preflight.stack_checker import check_stacks, default_switches
from nova_tags.osc.preflight.template_checker import OFF, ON, Finding

__all__ = ['OFF', 'ON', 'Finding', 'check_stacks', 'default_switches']
