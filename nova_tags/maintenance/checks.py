"""What ``nova-tags-status upgrade check`` looks at: this host, then the live cloud."""

import importlib.metadata
from collections.abc import Callable
from pathlib import Path

from oslo_config import cfg
from oslo_upgradecheck.upgradecheck import Code, Result, UpgradeCommands

from nova_tags import conf as options
from nova_tags.maintenance import cinder_paste, paste, probes
from nova_tags.maintenance.probes import CheckFailure, CheckWarning
from nova_tags.model import errors
from nova_tags.store import database

NOVA_VERSIONS = ('33', '34')


def _as_result(check: Callable[['Checks'], str | None]) -> Callable[['Checks'], Result]:
    def run(checks: 'Checks') -> Result:
        try:
            return Result(Code.SUCCESS, check(checks))
        except CheckWarning as warning:
            return Result(Code.WARNING, str(warning))
        except paste.PasteError as error:
            return Result(Code.FAILURE, f'api-paste.ini: {error}')
        except (CheckFailure, cfg.Error) as error:
            return Result(Code.FAILURE, str(error))

    return run


def _other_service(files: list[str]) -> cfg.ConfigOpts:
    conf = cfg.ConfigOpts()
    options.register(conf)
    conf([], default_config_files=files, default_config_dirs=[])
    return conf


class Checks(UpgradeCommands):
    display_title = 'nova-tags install check'

    def __init__(self, conf: cfg.ConfigOpts) -> None:
        super().__init__()
        self._conf = conf
        self._probes = probes.Probes(conf)

    def _nova_version(self) -> None:
        try:
            version = importlib.metadata.version('nova')
        except importlib.metadata.PackageNotFoundError:
            raise CheckFailure(
                "Nova is not here. Install nova-tags into nova-api's environment."
            ) from None
        major, _, _ = version.partition('.')
        if major not in NOVA_VERSIONS:
            supported = ' or '.join(NOVA_VERSIONS)
            raise CheckFailure(
                f'Nova {version} is not supported. Use Nova {supported}, or a '
                f'nova-tags release that supports yours.'
            )

    def _paste_file(self) -> paste.PasteFile:
        path = self._conf.paste_config or self._conf.find_file('api-paste.ini')
        if not path:
            raise CheckFailure(
                "Nova's api-paste.ini was not found. Name it with --paste-config."
            )
        return paste.PasteFile(paste.read(Path(path)))

    def _native_filter(self) -> str | None:
        self._paste_file().check_filter()
        return self._probes.native_api()

    def _metadata_filter(self) -> str | None:
        if any(self._paste_file().metadata_pipelines().values()):
            return None
        return (
            'Not in this file, so no guest can read its tags. To allow that, run '
            '"nova-tags-manage install" on the file of Nova\'s metadata API.'
        )

    def _ec2_endpoint(self) -> None:
        file = self._paste_file()
        file.check_ec2_endpoint()
        try:
            url = self._probes.ec2_url()
        except CheckFailure:
            raise CheckWarning('Not called: the catalog lacks it.') from None
        self._probes.ec2_endpoint(url)
        allowed = self._conf[options.GROUP].allowed_actions
        if unknown := set(allowed).difference(options.OPT_IN_ACTIONS, ['']):
            raise CheckWarning(
                f'[ec2_tags] allowed_actions has {min(unknown)!r}, which allows '
                f'nothing. Use any of: {", ".join(options.OPT_IN_ACTIONS)}.'
            )
        catalog_url = url.rstrip('/')
        paths = [route.path for route in file.ec2_routes()]
        if public_endpoint := self._conf[options.GROUP].public_endpoint:
            if public_endpoint.rstrip('/') != catalog_url:
                raise CheckWarning(
                    f'Signatures are checked for {public_endpoint}, but the catalog '
                    f'has {url}. Correct the catalog or [ec2_tags] public_endpoint.'
                )
        elif not catalog_url.endswith(tuple(paths)):
            raise CheckWarning(
                f'api-paste.ini serves it at {paths[0]}, but the catalog has {url}. '
                f'Correct one of them, or set [ec2_tags] public_endpoint.'
            )

    def _threads_for_actions(self) -> None:
        allowed = self._conf[options.GROUP].allowed_actions
        server_actions = sorted(set(allowed).intersection(options.SERVER_ACTIONS))
        if server_actions and self._probes.info().get('worker_threads') == 1:
            raise CheckFailure(
                f'{server_actions[0]} calls nova-api from within nova-api, whose '
                f'processes have one thread each, so a few requests can block them '
                f'all. Give each process four threads or more, or remove '
                f'{", ".join(server_actions)} from [ec2_tags] allowed_actions.'
            )

    def _schema(self) -> None:
        try:
            current, needed = database.Database.from_config(self._conf).revisions()
        except (errors.Unavailable, cfg.Error) as error:
            raise CheckFailure(
                f'{error} Check [ec2_tags_database] connection.'
            ) from None
        if current != needed:
            raise CheckFailure(
                f'The schema is at {current or "nothing"}, not {needed}. '
                f'Run "nova-tags-manage db sync".'
            )

    def _catalog_entry(self) -> None:
        # The URL is not a remark to show.
        self._probes.ec2_url()

    def _heat_login(self) -> str | None:
        if not self._conf.heat_config_file:
            return 'Not checked. To check it, give --heat-config-file.'
        heat = _other_service(self._conf.heat_config_file)
        self._probes.service_login(heat, 'Heat', 'service')
        return None

    def _cinder_filter(self) -> str | None:
        """The filter is optional, unless the operator names Cinder's files."""
        paste_path, files = (
            self._conf.cinder_paste_config,
            self._conf.cinder_config_file,
        )
        if paste_path:
            cinder_paste.check(paste.PasteFile(paste.read(Path(paste_path))))
        if files:
            self._probes.service_login(
                _other_service(files), 'Cinder', 'service', 'admin'
            )
        if self._probes.jobs()['cinder_filter']:
            return None
        problem = 'No filter in Cinder has called nova-api in the last five minutes'
        if paste_path or files:
            raise CheckFailure(f'{problem}. Restart cinder-api, and see its log.')
        return f"{problem}, so Cinder's resources are only reported."

    def _jobs(self) -> str | None:
        listed = [job for job in self._probes.jobs()['jobs'] if job['interval']]
        if not listed:
            return 'nova-tags-agent has never run, so no job does.'
        if overdue := [
            f'The job {job["name"]} last succeeded: {job["succeeded_at"] or "never"}. '
            f'Its last run says: {job["summary"] or "nothing."}'
            for job in listed
            if job['is_overdue']
        ]:
            raise CheckWarning(f'{" ".join(overdue)} See that nova-tags-agent runs.')
        return None

    def _spool(self) -> None:
        """nova-api itself answers, since this command may run as another user."""
        if self._probes.info().get('can_spool') is False:
            raise CheckFailure(
                'nova-api cannot write to [ec2_tags] spool_directory, so it would lose '
                'tags while the tag database is down. Name a directory that it can.'
            )

    _upgrade_checks = (
        ('Nova version', _as_result(_nova_version)),
        ('Native API filter', _as_result(_native_filter)),
        ('EC2 endpoint', _as_result(_ec2_endpoint)),
        ('Threads for actions', _as_result(_threads_for_actions)),
        ('Metadata filter', _as_result(_metadata_filter)),
        ('Spool directory', _as_result(_spool)),
        ('Database schema', _as_result(_schema)),
        ("Nova's service user", _as_result(lambda self: self._probes.nova_login())),
        ('Region', _as_result(lambda self: self._probes.region())),
        ('Signature checking', _as_result(lambda self: self._probes.signatures())),
        ('Catalog entry', _as_result(_catalog_entry)),
        ('Cinder filter', _as_result(_cinder_filter)),
        ('Agent', _as_result(_jobs)),
        ('Heat plugin', _as_result(lambda self: self._probes.heat_plugin())),
        ("Heat's service user", _as_result(_heat_login)),
    )
