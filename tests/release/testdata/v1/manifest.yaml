format: 1
name: frozen
version: "1.0"
abi: 1
toolchain:
  pnacl: 0.1.0
  llvm: 22.1.8
optimization: 2
programs:
  - name: frozen
    pexe:
      path: frozen.pexe
      size: 1764
      sha256: d65966580bd433a7b9992823c406903cc0bdfd9744f346a1e0babe4b56d181b4
    nmf:
      path: frozen.nmf
      size: 191
      sha256: f50b0112104dfdfb42d21ca4dfc17fef2e20ca41b4d86358275ea1a41d284775
    nexes:
      - arch: x86-64
        path: x86-64/frozen.nexe
        size: 47880
        sha256: 99e89af7a0961228788cd309c74a6ae7f489e4011de9522102fd19317f54c6d8
        build_id: a96b06ae917852c4d50a2c713d1dab1f8825d72e
data:
  - path: data/note.txt
    size: 10
    sha256: 3a79bf37b571938d1f2907afb6a643f48088b83769dde8bc58f5ee866a5c3636
