import pytest

from nova_tags.jobs import import_ec2api
from nova_tags.model import errors


def test_ec2_apis_url_is_read_as_ec2_api_reads_it(tmp_path):
    main, more = tmp_path / 'ec2api.conf', tmp_path / 'more.conf'
    main.write_text('[database]\nconnection = mysql+pymysql://ec2:a$$b@db/ec2api\n')
    more.write_text('[database]\nconnection_parameters = ssl_ca=ca.pem\n')
    assert (
        import_ec2api._database_url([str(main), str(more)]).render_as_string(False)
        == 'mysql+pymysql://ec2:a%24b@db/ec2api?ssl_ca=ca.pem'
    )
    with pytest.raises(errors.InvalidInput, match=r'No \[database\] connection in'):
        import_ec2api._database_url([str(more)])
