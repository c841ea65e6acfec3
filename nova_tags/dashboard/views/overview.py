"""The figures that a manager or an admin looks at first."""

import datetime
from decimal import Decimal
from typing import Any

from nova_tags.client import billing
from nova_tags.dashboard.views import base, usage
from nova_tags.model import lifecycle, times
from nova_tags.model.expiry import Expiry

_SOON = datetime.timedelta(days=7)
_USUAL_KEYS = ('cost-center', 'team', 'owner', 'env')
_ROWS_SHOWN = 5


class Index(base.Page):
    template_name = 'ec2_tags/overview.html'
    section = 'overview'

    def get(self, request: Any) -> None:
        self.context['allowed'] = self.cloud.allowed
        for fill in (self._compliance, self._cost, self._budgets, self._expiry):
            with self.optional_part():
                fill()

    def _compliance(self) -> None:
        share = self.cloud.tags.reports.compliance_share()
        passing = share['covered'] - share['failing']
        # Rounded down, so that 100% means all.
        percent = 100 * passing // share['covered'] if share['covered'] else None
        self.context['compliance'] = share | {'percent': percent}

    def _cost(self) -> None:
        key = self.context['key'] = (
            self.request.GET.get('key', '').strip() or self._likely_key()
        )
        report = self.cloud.tags.usage(key)
        lines = billing.with_shares(report.totals or report.rows)
        untagged = sum(line.share for line in lines if line.hours.value is None)
        self.context.update(
            usage=report, bars=usage.bars(lines), untagged=100 * untagged
        )

    def _likely_key(self) -> str:
        required = [
            key
            for policy in self.cloud.policies()
            for key, key_rules in policy.keys.items()
            if key_rules.is_required
        ]
        usual = [key for key in _USUAL_KEYS if key in required]
        return next(iter([*usual, *required]), 'team')

    def _budgets(self) -> None:
        budgets, _warnings = self.cloud.tags.costs.budgets()
        budgets.sort(key=_share_spent, reverse=True)
        self.context['budgets'] = budgets[:_ROWS_SHOWN]
        self.context['has_budgets'] = True

    def _expiry(self) -> None:
        soon = [
            step
            for step in self.cloud.tags.lifecycle.coming().steps
            if step['rule'] == Expiry.field
            if step['step'] != lifecycle.NOTICE and step['mode'] == 'enforce'
            if times.parse(step['due_at'], 'due_at') < times.now() + _SOON
        ]
        count = len({step['resource_id'] for step in soon})
        self.context.update(has_steps=True, steps=soon[:_ROWS_SHOWN], expiring=count)


def _share_spent(budget: dict[str, Any]) -> Decimal:
    return Decimal(budget['spent']) / Decimal(budget['amount'])
