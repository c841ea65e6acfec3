"""The rules of Nova's own policy that a caller must pass too."""

PREFIX = 'os_compute_api:'

LIST_SERVERS = PREFIX + 'servers:index'
DESCRIBE_SERVERS = PREFIX + 'servers:detail'
SHOW_SERVER = PREFIX + 'servers:show'
SHOW_USER_DATA = PREFIX + 'os-extended-server-attributes'
SHOW_USAGE = PREFIX + 'os-simple-tenant-usage:show'
LIST_USAGE = PREFIX + 'os-simple-tenant-usage:list'
START_SERVER = PREFIX + 'servers:start'
STOP_SERVER = PREFIX + 'servers:stop'
REBOOT_SERVER = PREFIX + 'servers:reboot'
DELETE_SERVER = PREFIX + 'servers:delete'
UNPAUSE_SERVER = PREFIX + 'os-pause-server:unpause'
RESUME_SERVER = PREFIX + 'os-suspend-server:resume'
UNSHELVE_SERVER = PREFIX + 'os-shelve:unshelve'
LIST_ZONES = PREFIX + 'os-availability-zone:list'
