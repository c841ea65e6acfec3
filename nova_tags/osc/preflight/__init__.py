"""What switching the Heat plugin on or off would do to the stacks of a cloud."""

from nova_tags.osc.preflight.analysis import OFF, ON, Finding
from nova_tags.osc.preflight.walk import survey, switches

__all__ = ['OFF', 'ON', 'Finding', 'survey', 'switches']
