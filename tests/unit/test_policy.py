import pytest
from oslo_config import cfg
from oslo_context import context

from nova_tags import policy


def test_novas_policy_file_overrides_our_rules(tmp_path):
    rules = tmp_path / 'policy.yaml'
    rules.write_text(
        'ec2_tags:write: role:tagger\nos_compute_api:servers:index: rule:novas_own\n'
    )
    conf = cfg.ConfigOpts()
    (tmp_path / 'nova.conf').write_text(f'[oslo_policy]\npolicy_file = {rules}\n')
    conf([], default_config_files=[str(tmp_path / 'nova.conf')], default_config_dirs=[])
    enforcer = policy.Enforcer(conf)

    def allowed(role, rule, project_id='p'):
        return enforcer.allows(
            context.RequestContext(project_id=project_id, roles=[role]), rule
        )

    assert allowed('tagger', policy.WRITE)
    assert not allowed('member', policy.WRITE)
    assert allowed('member', policy.READ)
    assert not allowed('admin', policy.READ, project_id=None)


@pytest.mark.parametrize('enforced', [True, False])
def test_any_role_will_do_where_nova_keeps_its_old_defaults(nova_conf, enforced):
    conf = nova_conf(f'[oslo_policy]\nenforce_new_defaults = {enforced}')
    enforcer = policy.Enforcer(conf)
    user = context.RequestContext(project_id='p', roles=['_member_'])
    allowed = {
        each.name for each in policy.list_rules() if enforcer.allows(user, each.name)
    }
    assert allowed - {policy.IDENTIFY} == (
        set() if enforced else {policy.ACT, policy.READ, policy.WRITE}
    )
