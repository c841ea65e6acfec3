"""What the scaling groups need whichever features are on."""

from typing import Any

from heat.engine import resource
from heat.engine.resources import stack_resource

from heat_plugins.engine import events
from heat_plugins.engine.member_plan import MemberPlan


def members_in(template: Any) -> dict[str, Any]:
    """Return the definitions in a group's hidden template, by name."""
    return template.t.get(template.RESOURCES) or {}


class ReportFailedScaling(resource.Resource):
    def adjust(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().adjust(*args, **kwargs)
        except resource.NoActionRequired:
            raise
        except Exception as error:
            # A signal is answered before it is handled, so nobody else would hear.
            events.warn(self, f'scaling failed: {error}')
            raise


class PlanMembers(stack_resource.StackResource):
    """Puts a plan for the members into each hidden template of a group of instances."""

    def plan_members(self, plan: MemberPlan, members: dict[str, Any]) -> None:
        """Each feature fills in its own part of the plan."""

    def create_with_template(
        self, child_template: Any, *args: Any, **kwargs: Any
    ) -> Any:
        self._add_plan(child_template)
        return super().create_with_template(child_template, *args, **kwargs)

    def update_with_template(
        self, child_template: Any, *args: Any, **kwargs: Any
    ) -> Any:
        self._add_plan(child_template)
        return super().update_with_template(child_template, *args, **kwargs)

    def _add_plan(self, template: Any) -> None:
        # A group whose creation failed early starts again from a bare dictionary.
        if not isinstance(template, dict):
            plan = MemberPlan()
            self.plan_members(plan, members_in(template))
            plan.put_in(template)
