"""A WSGI server may fork a worker while one of our threads waits for the database."""

import multiprocessing
import os
import threading

import sqlalchemy as sa

from nova_tags.store import database


def test_a_worker_connects_though_its_parent_was_still_connecting(tmp_path):
    db = database.Database(f'sqlite:///{tmp_path}/tags.db', timeout=1)
    parent, is_connecting, may_go_on = os.getpid(), threading.Event(), threading.Event()

    @sa.event.listens_for(db.engine, 'connect')
    def hang_in_the_parent(*_):
        if os.getpid() == parent:
            is_connecting.set()
            may_go_on.wait(60)

    def read():
        with db.transaction() as connection:
            assert connection.scalar(sa.select(1)) == 1

    thread = threading.Thread(target=read)
    thread.start()
    assert is_connecting.wait(60)
    worker = multiprocessing.get_context('fork').Process(target=read, daemon=True)
    try:
        worker.start()
        worker.join(60)
    finally:
        may_go_on.set()
        thread.join()
    assert worker.exitcode == 0
