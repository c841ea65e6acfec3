"""What runs inside the services' processes: one module for each service.

Each has ``prepare``, which creates the service's database, and ``serve``, which
starts its workers and returns its WSGI applications by API name. They import the
service late, since its threading backend has to be chosen first.
"""
