"""Installs into api-paste.ini files and checks the install, without importing Nova."""
