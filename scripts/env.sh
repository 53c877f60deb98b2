# Sourced by the other scripts: where scripts/setup puts what Debian does not have.
export PNACL_DEV=${PNACL_DEV:-${XDG_CACHE_HOME:-$HOME/.cache}/pnacl-dev}
export PNACL_DISTDIR=${PNACL_DISTDIR:-$PNACL_DEV/dist}
bazel_versions=(7.7.1 9.0.0)
# On another distribution than Debian, LLVM may come from conda-forge.
conda_llvm=$PNACL_DEV/tools/llvm-22
[ ! -x "$conda_llvm/bin/clang" ] || export PNACL_LLVM=${PNACL_LLVM:-$conda_llvm}
