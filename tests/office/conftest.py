from tests.in_process.conftest import cloud

__all__ = ['cloud']
