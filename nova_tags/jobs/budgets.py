"""Sends a notice when a budget passes a threshold."""

from nova_tags.jobs import base


def budgets(run: base.Run) -> None:
    admin = run.service.authentication.as_admin(JOB.name)
    unsent = run.service.notices.unsent(run.service.budgets.due_notices(admin))
    for notice in unsent:
        run.report(f'{notice.subject}, in the project {notice.project_id}.')
    if not run.dry_run:
        run.service.notices.send(admin, unsent, run.before_write, run.report)
    done = 'Would send' if run.dry_run else 'Sent'
    run.report(f'{done} {len(unsent)} notices.')


JOB = base.Job('budgets', 'send the notices of budgets', budgets, interval=3600)
