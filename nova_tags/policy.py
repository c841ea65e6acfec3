"""Who may do what. Operators override these rules in Nova's policy file."""

from oslo_config import cfg
from oslo_context import context as oslo_context
from oslo_policy import policy

from nova_tags.model import errors

ACT = 'ec2_tags:act'
CLOSE_BILLS = 'ec2_tags:bills:close'
IDENTIFY = 'ec2_tags:identify'
READ = 'ec2_tags:read'
READ_ALL_PROJECTS = 'ec2_tags:read:all_projects'
READ_BOUND_PROJECTS = 'ec2_tags:read:bound_projects'
READ_JOBS = 'ec2_tags:read:jobs'
UNDO_UNCHECKED = 'ec2_tags:undo:unchecked'
WRITE = 'ec2_tags:write'
WRITE_ALL_PROJECTS = 'ec2_tags:write:all_projects'
WRITE_BUDGETS = 'ec2_tags:budgets:write'
WRITE_RATES = 'ec2_tags:rates:write'
WRITE_PROTECTED = 'ec2_tags:write:protected'
WRITE_RESERVED = 'ec2_tags:write:reserved'
WRITE_UNCHECKED = 'ec2_tags:write:unchecked'
WRITE_POLICIES = 'ec2_tags:policies:write'
WRITE_CLOUD_POLICIES = 'ec2_tags:policies:write:cloud'

_READS = ['GET /os-ec2-tags', 'GET /os-ec2-tags/{type}/{id}', 'GET /servers?tag:{key}']
_WRITES = [
    'POST /os-ec2-tags',
    'PATCH /os-ec2-tags/{type}/{id}',
    'DELETE /os-ec2-tags/{type}/{id}',
]
_POLICY_WRITES = [
    f'{method} /os-ec2-tag-policies/{{name}}' for method in ('PUT', 'DELETE')
]
_RULES = [
    (
        ACT,
        'role:member or role:admin',
        "Use [ec2_tags] allowed_actions. Nova's and Cinder's own rules apply too.",
        ['POST /services/Cloud'],
    ),
    (IDENTIFY, '@', "Ask STS's GetCallerIdentity.", ['POST /services/Cloud']),
    (
        READ,
        'role:reader or role:member or role:admin',
        "Read the tags of one's own project, on either API.",
        _READS,
    ),
    (READ_ALL_PROJECTS, 'role:admin', 'Read the tags of any project.', _READS),
    (
        READ_BOUND_PROJECTS,
        'role:service or role:admin',
        'Read which projects the enforced policies bind, as the filter in Cinder does.',
        ['GET /os-ec2-bound-projects'],
    ),
    (
        READ_JOBS,
        'role:service or role:admin',
        "Read the last run of each of the agent's jobs, as the install check does.",
        ['GET /os-ec2-tags/jobs'],
    ),
    (
        WRITE,
        'role:member or role:admin',
        "Change the tags of one's own project, on either API.",
        _WRITES,
    ),
    (WRITE_ALL_PROJECTS, 'role:admin', 'Change the tags of any project.', _WRITES),
    (
        WRITE_RESERVED,
        'service_roles:service',
        "Change 'aws:' tags, as Heat does with a service token beside the user's.",
        _WRITES[:2],
    ),
    (
        WRITE_PROTECTED,
        'role:manager or role:admin',
        'Change or remove a tag that a tag policy protects.',
        _WRITES,
    ),
    (
        WRITE_UNCHECKED,
        'service_roles:service',
        'Have a write reported, not refused, by tag policies, as Heat asks when a '
        'group scales.',
        ['POST /servers', *_WRITES[:2]],
    ),
    (
        UNDO_UNCHECKED,
        'role:manager or role:admin',
        "Undo another user's request although the earlier tags break a tag policy.",
        ['POST /os-ec2-tags/undo'],
    ),
    (
        WRITE_POLICIES,
        'role:manager or role:admin',
        "Set and delete the tag policies of one's own project.",
        _POLICY_WRITES,
    ),
    (
        WRITE_CLOUD_POLICIES,
        'role:admin',
        'Set and delete tag policies that bind other projects.',
        _POLICY_WRITES,
    ),
    (WRITE_RATES, 'role:admin', "Set the cloud's rates.", ['PUT /os-ec2-tag-rates']),
    (
        CLOSE_BILLS,
        'role:admin',
        'Close a period for the whole cloud.',
        ['POST /os-ec2-tags/bills'],
    ),
    (
        WRITE_BUDGETS,
        'role:manager or role:admin',
        "Set and delete the budgets of one's own project.",
        [f'{method} /os-ec2-tag-budgets/{{name}}' for method in ('PUT', 'DELETE')],
    ),
]


def _legacy(name: str) -> policy.DeprecatedRule:
    return policy.DeprecatedRule(
        name,
        'project_id:%(project_id)s',
        deprecated_reason='With [oslo_policy] enforce_new_defaults off, any role in '
        'the project will do, as it does for Nova.',
        deprecated_since='nova 21.0.0',
    )


def list_rules() -> list[policy.DocumentedRuleDefault]:
    return [
        policy.DocumentedRuleDefault(
            name,
            check,
            description,
            [
                {'method': route.split()[0], 'path': route.split()[1]}
                for route in routes
            ],
            scope_types=['project'],
            deprecated_rule=_legacy(name) if name in (ACT, READ, WRITE) else None,
        )
        for name, check, description, routes in _RULES
    ]


class Enforcer:
    def __init__(self, conf: cfg.ConfigOpts) -> None:
        self._enforcer = policy.Enforcer(conf)
        # The file is shared with Nova, whose rules we do not know.
        self._enforcer.skip_undefined_check = True
        self._enforcer.suppress_deprecation_warnings = True
        self._enforcer.register_defaults(list_rules())
        # Now, since a first load by several threads at once can deny one of them.
        self._enforcer.load_rules()

    def allows(self, context: oslo_context.RequestContext, rule: str) -> bool:
        target = {'project_id': context.project_id}
        return bool(
            context.project_id and self._enforcer.authorize(rule, target, context)
        )

    def require(self, context: oslo_context.RequestContext, rule: str) -> None:
        if not self.allows(context, rule):
            raise errors.Forbidden(f"Policy doesn't allow {rule} to be performed.")
