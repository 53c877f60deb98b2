"""Bazel's own packages load these, for targets that no build here uses."""

def py_binary(**_attrs):
    pass

def py_test(**_attrs):
    pass
