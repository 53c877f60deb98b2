workspace(name = "rules_pnacl")

load("//rules:repositories.bzl", "pnacl_register_toolchains")

pnacl_register_toolchains()
