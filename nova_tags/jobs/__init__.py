"""The registry of jobs: work on the whole cloud that no request waits for.

A new job is one module in this package, which declares it as ``JOB``. It then is a
command of ``nova-tags-manage`` and, if it has an interval, a job of the agent. A job
reaches everything through the service that it is given, and does not import Nova, so
that the commands can list jobs without loading Nova.
"""

from nova_tags.jobs.base import Job
from nova_tags.model import discovery

JOBS: dict[str, Job] = {job.name: job for job in discovery.collect(__name__, 'JOB')}
