"""Several nova-api processes on one MariaDB, in good times and bad."""

import contextlib
import itertools
import os
import pathlib
import random
import re
import sys
import threading
import time
from concurrent import futures

import psutil
import pytest
import requests
import sqlalchemy as sa
from keystoneauth1 import adapter

from nova_tags import client
from nova_tags.sandbox import clients
from nova_tags.sandbox import cloud as sandbox_cloud
from nova_tags.store import database
from tests.support import clones, faults, servers
from tests.support.cloud import aws_filters, ec2_error, wait_for

pytestmark = pytest.mark.disruptive


@pytest.fixture(scope='module')
def mariadb():
    with servers.MariaDB() as server:
        yield server


@pytest.fixture(scope='module')
def two_workers(sandbox, mariadb):
    url = mariadb.create_database()
    # Not root, whom read_only does not bind.
    grant = (
        'GRANT SELECT, INSERT, UPDATE, DELETE, CREATE, ALTER, INDEX, DROP ON *.* '
        "TO nova@'127.0.0.1', nova@localhost"
    )
    mariadb.execute("CREATE USER nova@'127.0.0.1', nova@localhost")
    mariadb.execute(grant)
    with faults.nova_on(sandbox, url.replace('root@', 'nova@'), workers=2) as changed:
        yield changed


@pytest.fixture(scope='module')
def fleet(two_workers, module_project):
    made = clones.clone(two_workers, module_project.create_server(), 40)
    return [('instance', each) for each in made]


def client_at(user, port):
    url = f'http://127.0.0.1:{port}/v2.1'
    return client.Client(
        adapter.Adapter(user.sdk.session, endpoint_override=url), timeout=60
    )


@pytest.fixture
def workers(two_workers, module_project, fleet):
    module_project.ec2.delete_tags(Resources=[each for _, each in fleet])
    return [client_at(module_project, two_workers.worker_port(n)) for n in range(2)]


def test_each_worker_reads_what_the_other_just_wrote(workers, fleet):
    for number in range(20):
        writer, reader = workers[:: 1 if number % 2 else -1]
        writer.update(*fleet[0], {'😀': str(number)})
        assert reader.get(*fleet[0]) == {'😀': str(number)}


def test_racing_writers_never_pass_the_limit_or_see_a_database_error(workers, fleet):
    def add_three(number):
        targets = random.Random(number).sample(fleet[:6], 6)
        try:
            workers[number % 2].change(
                targets, {f'{number}{letter}': '' for letter in 'abc'}
            )
            workers[number % 2].change(
                random.Random(number).sample(fleet[6:], 9), {'same': str(number)}
            )
        except client.Refused as error:
            assert 'at most 50 tags' in str(error)
            return False
        return True

    with futures.ThreadPoolExecutor(16) as pool:
        assert sum(pool.map(add_three, range(120))) == 16
    assert [len(workers[0].get(*each)) for each in fleet[:6]] == [48] * 6


def assert_only_tags_are_unavailable(user, resource):
    with pytest.raises(client.Unavailable, match='The tag database'):
        client.Client(user.compute, timeout=60).get(*resource)
    assert ec2_error(user.ec2.describe_tags)[:2] == (503, 'Unavailable')
    assert user.compute.get('/servers?tag-key=k').status_code == 503
    assert user.server(resource[1])['status'] == 'ACTIVE'


def test_nova_starts_and_serves_with_the_database_down(
    two_workers, mariadb, module_project, workers, fleet
):
    workers[0].update(*fleet[0], {'k': 'v'})
    mariadb.stop()
    try:
        assert_only_tags_are_unavailable(module_project, fleet[0])
        sandbox_cloud.restart(two_workers, ['nova'], print)
        assert_only_tags_are_unavailable(module_project, fleet[0])
    finally:
        mariadb.start()
    assert [each.get(*fleet[0]) for each in workers] == [{'k': 'v'}] * 2


def test_a_hanging_database_does_not_use_up_novas_threads(
    two_workers, mariadb, module_project, workers, fleet
):
    def outcome(_):
        with pytest.raises(client.Unavailable, match='The tag database'):
            workers[0].get(*fleet[0])

    def is_served_again():
        with contextlib.suppress(client.Unavailable):
            return workers[0].get(*fleet[0]) == {}

    with mariadb.frozen():
        outcome(None)
        # Were each to wait its turn for the timeout, the client's own would end first.
        with futures.ThreadPoolExecutor(32) as pool:
            list(pool.map(outcome, range(400)))
        assert module_project.server(fleet[0][1])['status'] == 'ACTIVE'
    # Another thread may still be the one that tries to connect.
    assert wait_for(is_served_again, timeout=20)


def test_metrics_add_up_over_the_workers(two_workers, workers):
    def count():
        text = requests.get(f'{two_workers.url("nova")}/metrics/ec2-tags').text
        found = re.search(r'_count\{action="info.show".*"OK"\} (\S+)', text)
        return float(found[1]) if found else 0

    before = count()
    for each in workers:
        each.info()
    assert count() == before + len(workers) == before + 2


def serving(sandbox, command, port, tmp_path):
    environment = {**os.environ, 'OS_NOVA_CONFIG_DIR': str(sandbox.etc)}
    return servers.running(command, port, tmp_path / 'nova.log', env=environment)


def test_both_apis_work_under_uwsgi(
    two_workers, module_project, workers, fleet, tmp_path
):
    port = servers.free_port()
    command = [
        pathlib.Path(sys.executable).with_name('uwsgi'),
        f'--http-socket=127.0.0.1:{port}',
        '--module=nova.wsgi.osapi_compute:application',
        f'--virtualenv={sys.prefix}',
        *('--master', '--lazy-apps', '--processes=2', '--threads=4'),
        '--add-header=Connection: close',
    ]
    with serving(two_workers, command, port, tmp_path):
        native = client_at(module_project, port)
        ec2 = clients.ec2(
            f'http://127.0.0.1:{port}/services/Cloud', module_project.keys
        )

        def tag_and_find(resource):
            uuid = resource[1]
            ec2.create_tags(Resources=[uuid], Tags=[{'Key': 'me', 'Value': uuid}])
            found = ec2.describe_instances(Filters=aws_filters({'tag:me': uuid}))[
                'Reservations'
            ]
            return len(found), [
                each['id'] for each in native.servers(client.Selector({'me': uuid}))
            ]

        with futures.ThreadPoolExecutor(8) as pool:
            assert list(pool.map(tag_and_find, fleet)) == [
                (1, [each]) for _, each in fleet
            ]


def test_killing_a_worker_100_times_loses_no_write_and_splits_no_batch(
    two_workers, module_project, workers, fleet, tmp_path
):
    finished, cut_short = threading.Event(), []

    def write(port, targets):
        api, acknowledged = client_at(module_project, port), -1
        for number in itertools.takewhile(
            lambda _: not finished.is_set(), itertools.count()
        ):
            try:
                api.change(targets, dict.fromkeys('abcde', str(number)))
                acknowledged = number
                written.set()
            except client.Unavailable:
                cut_short.append(number)
            # Through a process that is never killed.
            held = [
                tag.value
                for tag in workers[0].list(resource_id=[each for _, each in targets])
            ]
            assert len(held) in (0, 5 * len(targets)) and len(set(held)) <= 1
            assert int(held[0] if held else -1) >= acknowledged

    written, delays, port = threading.Event(), random.Random(0), servers.free_port()
    command = [sys.executable, '-m', 'tests.support.forking_nova', str(port)]
    with (
        serving(two_workers, command, port, tmp_path) as parent,
        futures.ThreadPoolExecutor() as pool,
    ):
        writers = [pool.submit(write, port, fleet[n::4]) for n in range(4)]
        try:
            for _ in range(100):
                written.clear()
                assert written.wait(60)
                time.sleep(delays.uniform(0, 0.03))
                (worker,) = wait_for(psutil.Process(parent.pid).children)
                worker.kill()
                worker.wait()
        finally:
            finished.set()
        for each in writers:
            each.result()
    assert len(cut_short) >= 50
    for kind, uuid in fleet[:4]:
        records = list(workers[0].history(uuid, key='a'))
        assert records[0].after == workers[0].get(kind, uuid)['a']
        assert all(new.before == old.after for new, old in itertools.pairwise(records))


def post_at(user, port, **fields):
    server = {'name': 'web', 'imageRef': user.cloud.image, 'networks': 'none', **fields}
    return user.sdk.session.post(
        f'http://127.0.0.1:{port}/v2.1/servers',
        json={'server': {'flavorRef': user.cloud.flavor, **server}},
        headers={'OpenStack-API-Version': 'compute 2.67'},
        raise_exc=False,
    )


def servers_of(user):
    return [each['id'] for each in user.compute.get('/servers').json()['servers']]


def as_root(sandbox):
    return sandbox.database_url.replace('nova@', 'root@')


def mariadb_is_sleeping(url):
    query = (
        "SELECT COUNT(*) FROM information_schema.processlist WHERE state = 'User sleep'"
    )
    with sa.create_engine(url, poolclass=sa.NullPool).connect() as connection:
        return connection.exec_driver_sql(query).scalar()


@contextlib.contextmanager
def altered(url, do, undo):
    engine = sa.create_engine(url, isolation_level='AUTOCOMMIT', poolclass=sa.NullPool)
    with engine.connect() as connection:
        connection.exec_driver_sql(do)
        try:
            yield
        finally:
            connection.exec_driver_sql(undo)


@contextlib.contextmanager
def stopped(mariadb):
    mariadb.stop()
    try:
        yield
    finally:
        mariadb.start()


FULL = (
    'CREATE TRIGGER is_full BEFORE INSERT ON ec2_tags FOR EACH ROW '
    "SIGNAL SQLSTATE 'HY000' SET MYSQL_ERRNO = 1114"
)
OUTAGES = {
    'down': lambda mariadb, url: stopped(mariadb),
    'frozen': lambda mariadb, url: mariadb.frozen(),
    'read-only': lambda _, url: altered(
        url, 'SET GLOBAL read_only=1', 'SET GLOBAL read_only=0'
    ),
    'full': lambda _, url: altered(url, FULL, 'DROP TRIGGER is_full'),
    'locked': lambda _, url: altered(
        url, 'LOCK TABLES ec2_tags WRITE', 'UNLOCK TABLES'
    ),
}
TEAM = {'mode': 'enforce', 'keys': {'team': {'required': True}}}


@pytest.mark.parametrize('outage', OUTAGES)
def test_in_an_outage_bound_projects_get_503_and_the_others_launch(
    cloud, two_workers, mariadb, outage
):
    bound, free = cloud.new_member(), cloud.new_member()
    ports = [two_workers.worker_port(number) for number in range(2)]
    client_at(bound.colleague('manager'), ports[0]).set_policy('p', TEAM)
    outage = OUTAGES[outage](mariadb, as_root(two_workers))

    with outage, futures.ThreadPoolExecutor() as pool:
        answers = [
            pool.submit(post_at, user, port, tags=['team=blue'])
            for user in (bound, free)
            for port in ports
        ]
        assert [each.result().status_code for each in answers] == [503, 503, 202, 202]
    assert servers_of(bound) == []

    def tags_once_back():
        with contextlib.suppress(client.Unavailable):
            return [tag.value for tag in free.tags.list()] == ['blue', 'blue']

    wait_for(tags_once_back)
    for port in ports:
        wait_for(lambda port=port: post_at(bound, port, tags=['team=blue']).ok)


def test_a_restart_in_an_outage_loses_no_tags_and_refuses_only_bound_projects(
    cloud, two_workers, mariadb, project
):
    renamed, doomed = project.create_server(), project.create_server()
    bound = cloud.new_member()
    guarded = bound.create_server({'env': 'prod'})
    guards = [{'match': {'env': 'prod'}}]
    bound.colleague('manager').tags.set_policy('p', TEAM | {'guards': guards})
    with stopped(mariadb):
        launched = project.post_server(tags=['team=blue']).json()['server']['id']
        path = f'/servers/{renamed}/tags/team=red'
        assert project.compute.put(path, microversion='2.67').status_code == 201
        project.wait_for_server(launched)
        sandbox_cloud.restart(two_workers, ['nova'], print)
        assert bound.post_server(tags=['team=blue']).status_code == 503
        assert bound.compute.delete(f'/servers/{guarded}').status_code == 503
        assert project.post_server().status_code == 202
        assert project.compute.delete(f'/servers/{doomed}').status_code == 204

    def tags_once_back():
        with contextlib.suppress(client.Unavailable):
            teams = {tag.resource_id: tag.value for tag in project.tags.list()}
            return teams == {launched: 'blue', renamed: 'red'}

    wait_for(tags_once_back)
    for number in range(2):
        wait_for(
            lambda number=number: post_at(project, two_workers.worker_port(number)).ok
        )


def test_a_worker_that_is_killed_in_a_launch_loses_no_tags(
    two_workers, project, tmp_path
):
    project.colleague('manager').tags.set_policy('p', TEAM)
    # This nova-api has no conductor, so its servers are never scheduled.
    # The trial write comes before the launch is recorded, so only the real one waits.
    slow = (
        'CREATE TRIGGER slow BEFORE INSERT ON ec2_tags FOR EACH ROW '
        'SET @waited = SLEEP(IF((SELECT COUNT(*) FROM ec2_tags_launches), 4, 0))'
    )
    port = servers.free_port()
    command = [sys.executable, '-m', 'tests.support.forking_nova', str(port)]
    with (
        serving(two_workers, command, port, tmp_path) as parent,
        altered(as_root(two_workers), slow, 'DROP TRIGGER slow'),
        futures.ThreadPoolExecutor() as pool,
    ):
        answer = pool.submit(
            post_at, project, port, ec2_tags={'team': 'a'}, min_count=2
        )
        wait_for(lambda: mariadb_is_sleeping(as_root(two_workers)))
        (worker,) = psutil.Process(parent.pid).children()
        worker.kill()
        assert answer.exception()
    wait_for(lambda: [tag.value for tag in project.tags.list()] == ['a', 'a'])


def test_a_write_that_waits_for_its_lock_obeys_a_policy_stored_meanwhile(
    two_workers, project
):
    (port,) = project.create_ports(1)
    manager = project.colleague('manager')
    project.tags.update('network-interface', port, {'env': 'prod'})
    policy = {
        'mode': 'enforce',
        'resource_types': ['network-interface'],
        'keys': {'env': {'values': ['prod']}},
    }
    engine = sa.create_engine(as_root(two_workers), poolclass=sa.NullPool)
    lock = f"SELECT * FROM ec2_tags_resources WHERE project_id = '{project.project_id}'"
    waits = 'SELECT COUNT(*) FROM information_schema.innodb_lock_waits'
    with futures.ThreadPoolExecutor() as pool, engine.connect() as connection:
        manager.tags.policies()
        connection.exec_driver_sql(f'{lock} FOR UPDATE')
        write = pool.submit(
            project.tags.update, 'network-interface', port, {'env': 'x'}
        )
        wait_for(lambda: connection.exec_driver_sql(waits).scalar())
        manager.tags.set_policy('p', policy)
        connection.rollback()
        assert write.exception().reason == 'TagPolicyViolation'


def test_an_undo_that_has_committed_reads_nothing_more(two_workers, project):
    (port,) = project.create_ports(1)
    url = as_root(two_workers)
    answer = project.compute.patch(
        f'/os-ec2-tags/network-interface/{port}', json={'tags': {'k': 'v'}}
    )
    slow = (
        'CREATE TRIGGER slow BEFORE INSERT ON ec2_tags_history FOR EACH ROW '
        'SET @waited = SLEEP(2)'
    )
    with altered(url, slow, 'DROP TRIGGER slow'), futures.ThreadPoolExecutor() as pool:
        undo = pool.submit(project.tags.undo, answer.headers['x-openstack-request-id'])
        wait_for(lambda: mariadb_is_sleeping(url))
        # The lock is granted as the undo commits.
        with altered(url, 'LOCK TABLES ec2_tags_history WRITE', 'UNLOCK TABLES'):
            undo.result()
    assert project.tags.get('network-interface', port) == {}


def test_the_history_is_in_commit_order_whatever_its_times_say(two_workers, project):
    (port,) = project.create_ports(1)
    project.tags.update('network-interface', port, {'k': 'first'})
    ahead = (
        'UPDATE ec2_tags_history SET changed_at = changed_at + 60000000 '
        f"WHERE resource_id = '{port}'"
    )
    with altered(as_root(two_workers), ahead, 'SELECT 1'):
        project.tags.update('network-interface', port, {'k': 'second'})
    assert [each.after for each in project.tags.history(port)] == ['second', 'first']


def test_a_database_that_is_not_migrated_recovers_once_it_is(
    two_workers, mariadb, module_project, fleet
):
    url = mariadb.create_database()
    conf = two_workers.config_file('nova')
    conf.write_text(conf.read_text().replace(two_workers.database_url, url))
    sandbox_cloud.restart(two_workers, ['nova'], print)
    assert_only_tags_are_unavailable(module_project, fleet[0])
    assert module_project.post_server().status_code == 202
    database.Database(url).migrate()
    assert module_project.tags.update(*fleet[0], {'k': 'v'}) == {'k': 'v'}
