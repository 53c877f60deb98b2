format: 2
name: sum
version: "1.0"
abi: 2
toolchain:
  pnacl: 0.1.0
  llvm: 22.1.8
optimization: 2
libraries:
  - name: sum
    pexe:
      path: sum.pexe
      size: 22712
      sha256: a7ec212f847430764cfb9ed196dc9813ae90b87630ed1bd7431f51dc2ae77d1b
    modules:
      - arch: x86-64
        path: x86-64/sum.module
        size: 96656
        sha256: c32ea0c7b6c944d9b6665bcdaba4e454e921fb4bc666527f067e8b588ed1ba87
        build_id: 7c5f7227b0a2bc72402bba4f2933c43587c1ccf9
      - arch: arm
        path: arm/sum.module
        size: 100372
        sha256: 98389c9f427fcf588d440f52f3c7c865bc3372b18aea73a4e68ce9e576ddf8dd
        build_id: 477a12a8b736de2c3a09f582abd7f50820dad1ea
notices:
  - path: licenses/musl.txt
    size: 6196
    sha256: b870108ec5e7790e9f9919064f1b9421d62d5f9b0e6c230c6adf7ea2da62e97b
