"""The operator's tasks, which run on a Nova host with nova.conf."""
