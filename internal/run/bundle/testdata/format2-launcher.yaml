format: 2
name: probe
version: "1.0"
abi: 2
toolchain:
  pnacl: 0.1.0
  llvm: 22.1.8
optimization: 2
split_debug: true
programs:
  - name: probe
    pexe:
      path: probe.pexe
      size: 1880
      sha256: 52edf758a60eea113582504d92b4f81694b7ad2584db877f411b7ce5fe81d119
    nmf:
      path: probe.nmf
      size: 189
      sha256: dd8ea4fa90d6edfe513aecff690c3a80e34b5c33d83c652e590244406737c660
    launcher:
      path: bin/probe
      size: 678
      sha256: 3ee426ed4a2f1e05d331182bdaadd0c8e11b64adc1ec23b94d25737cf96e69fd
    nexes:
      - arch: x86-64
        path: x86-64/probe.nexe
        size: 97128
        sha256: 78e49404c3d06555ad8e5310412944e5b86e8b28e2c780314a6889223b26a4e3
        build_id: f11799b291e1c11243f9d292cd86fedc3fc0c09c
data:
  - path: data/note.txt
    size: 3
    sha256: 98ea6e4f216f2fb4b69fff9b3a44842c38686ca685f3f55dc48c5d3fb1107be4
notices:
  - path: licenses/musl.txt
    size: 6196
    sha256: b870108ec5e7790e9f9919064f1b9421d62d5f9b0e6c230c6adf7ea2da62e97b
  - path: licenses/sbom.spdx.json
    size: 1597
    sha256: c7f8025e61d8287a4452bc288a3042eda9f6755da80be19404cf350bb32d3c67
