"""Benchmarks of Weir beside its peers. To add one, write a module like snapshot.py and list it in __main__.py."""
