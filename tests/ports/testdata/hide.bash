# hide PROGRAM makes "which" deny it. Some suites then leave out the one case that needs it.
hide() {
	mkdir -p hidden
	printf '#!/bin/sh\n[ "$1" != %s ] && command -v "$1"\n' "$1" >hidden/which
	chmod +x hidden/which
	PATH=$PWD/hidden:$PATH
}
