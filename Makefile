PYTHON ?= python3
SANDBOX ?= .sandbox
PORT ?=

PIP_INSTALL = -m pip install --quiet --disable-pip-version-check -c constraints.txt

.PHONY: bench demo down test test-env unit

demo: .venv/installed
	@.venv/bin/nova-tags-sandbox up "$(SANDBOX)" --with dashboard --with agent $(if $(PORT),--port $(PORT))
	@.venv/bin/nova-tags-sandbox demo "$(SANDBOX)"

down: .venv/installed
	@.venv/bin/nova-tags-sandbox down "$(SANDBOX)"

test-env: .tox/all/installed

unit: test-env
	.venv-tox/bin/tox run-parallel --parallel-no-spinner -m unit

test: unit
	.venv-tox/bin/tox --skip-pkg-install

bench: .venv-tox/installed
	.venv-tox/bin/tox -e bench

.venv/installed: pyproject.toml setup.cfg setup.py requirements.txt constraints.txt
	@echo "Installing nova-tags and OpenStack into .venv; this takes a few minutes."
	$(PYTHON) -m venv .venv
	.venv/bin/python $(PIP_INSTALL) -e '.[sandbox,dashboard]'
	@touch $@

.tox/all/installed: .venv-tox/installed pyproject.toml tox.ini *requirements.txt
	.venv-tox/bin/tox run-parallel --parallel-no-spinner -e all,pep8 --notest
	@touch $@

.venv-tox/installed: constraints.txt
	$(PYTHON) -m venv .venv-tox
	.venv-tox/bin/python $(PIP_INSTALL) tox
	@touch $@
