from nova_tags.backends import nova
from nova_tags.service import wiring
from nova_tags.service.bound_projects import BoundProjects
from nova_tags.store.policies import PolicyStore


def test_a_process_that_reaches_novas_database_knows_the_policies_in_it(
    nova_conf, tag_database, policies, caller, monkeypatch, tmp_path
):
    monkeypatch.setattr(nova, 'api_engine', lambda: tag_database.engine)
    conf = nova_conf(f'[api_database]\nconnection = sqlite:///{tmp_path}/no/way.db')
    store = PolicyStore(wiring.polling_database(conf))
    bound = BoundProjects(lambda: store, tmp_path, clock=lambda: 0)
    bound.connect()
    assert not bound.may_be_bound('mine', 'instance')
    policies.set(caller('manager'), 'p', {'mode': 'enforce', 'keys': {'k': {}}})
    bound.refresh()
    assert (
        bound.may_be_bound('mine', 'instance'),
        bound.may_be_bound('other', 'instance'),
    ) == (True, False)
