"""The native API: a paste filter in Nova's compute pipelines."""
