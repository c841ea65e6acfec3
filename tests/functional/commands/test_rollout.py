"""Replays the commands in docs/rollout.md."""

import re

import pytest

from tests.support import REPOSITORY, guides
from tests.support.cloud import wait_for

PAGE = (REPOSITORY / 'docs' / 'rollout.md').read_text()


def login(user, field):
    return user.sdk.config.config['auth'][field]


# Its commands rename tags in every project.
@pytest.mark.disruptive
def test_two_untidy_projects_end_with_no_violation(sandbox, cloud, tmp_path):
    shop, lab = cloud.new_member(), cloud.new_member()
    web = shop.create_server({'Env': 'PROD'})
    shop.create_server({'enviroment': 'production'}, wait=False)
    attached = shop.create_volume()
    shop.sdk.compute.create_volume_attachment(web, attached)
    wait_for(lambda: shop.sdk.block_storage.get_volume(attached).status == 'in-use')
    lab.create_server(wait=False)
    lab.create_volume(metadata={'tag:owner': 'ann'})

    page = PAGE.replace('--once', f'--config-file {sandbox.config_file("nova")} --once')
    for name, user in [('shop', shop), ('lab', lab)]:
        page = re.sub(rf'\b{name}\b', login(user, 'project_name'), page)
    try:
        outputs = guides.replay(page, cloud.admin, tmp_path)
        assert 'No violations.' in outputs[-3].splitlines()
        assert shop.tags.get('volume', attached) == {
            'env': 'prod',
            'owner': login(shop, 'username'),
            'cost-center': '0042',
        }
        assert lab.post_server().status_code == 400
        volume = lab.create_volume(metadata={'env': 'dev'})
        server = lab.post_server(tags=['env=dev']).json()['server']['id']
        for resource in [('volume', volume), ('instance', server)]:
            assert lab.tags.get(*resource)['cost-center'] == '0077'
    finally:
        cloud.admin.compute.delete('/os-ec2-tag-policies/standard')
