"""A closed bill with every meter, two projects and awkward text."""

from nova_tags.model import meters
from nova_tags.model.meters import GIB, Size
from nova_tags.model.server_periods import Event

RATES = {
    'currency': 'EUR',
    **dict.fromkeys(meters.METERS, '0.0137'),
    'flavors': {'gpu.large': 1.2},
    'volume_types': {'ssd': 0.0003},
    'stopped_factor': 0.25,
}
FORMULA = '=HYPERLINK("x"),\n\u00e9'


def close(cloud, clock, project, stranger):
    start = clock.now
    cloud.admin.tags.costs.set_rates(RATES)
    for user in (project, stranger):
        for type_name in meters.type_names():
            size = Size(2, 512, 10, 3 * GIB // 2, 'ssd')
            user.create_metered(type_name, size, {'team': FORMULA, 'env': 'a'}, FORMULA)
    server = project.create_metered('instance', Size(8, 512, 10, variant='gpu.large'))
    cloud.run_jobs('meter')
    stop = Event(clock.advance(hours=7, seconds=7), 'compute_stop_instance')
    cloud.server_records.change(server, events=[stop], vm_state='stopped')
    clock.advance(hours=1)
    project.tags.update('instance', server, {'team': 'blue'})
    end = clock.advance(hours=100)
    cloud.run_jobs('meter')
    return cloud.admin.tags.costs.close_bill(start, end)
