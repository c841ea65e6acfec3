import sqlalchemy as sa

from tests.support.cloud import ec2_id, unique


def test_a_hanging_cell_with_only_deleted_servers_stops_no_request(
    production, cloud, project
):
    admin = cloud.admin.sdk.compute
    flavor = admin.create_flavor(name=unique(), vcpus=10_000_000, ram=1, disk=1).id
    healthy = project.create_server()
    in_cell0 = project.create_server(wait=False, flavorRef=flavor)
    project.wait_for_server(in_cell0, 'ERROR')
    project.delete_server(in_cell0)

    cell0 = sa.create_engine(production.databases['cell0'], poolclass=sa.NullPool)
    with cell0.connect() as connection:
        connection.exec_driver_sql('LOCK TABLES instances WRITE')
        (reservation,) = project.ec2.describe_instances()['Reservations']
    assert reservation['Instances'][0]['InstanceId'] == ec2_id(healthy)
