"""Installs into Nova's api-paste.ini and checks the install, without importing Nova."""
