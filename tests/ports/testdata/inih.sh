# source: inih
# Meson, with the cross file that "pnacl env" names.

PATH=$PNACL_DEV/tools/meson-1.9.1/bin:$PNACL_DEV/tools/ninja-1.13.2/bin:$PATH

build() {
	meson setup build --cross-file "$MESON_CROSS_FILE"
	meson compile -C build -j"$JOBS"
	meson install -C build
	$PKG_CONFIG --exists INIReader
}

check() {
	meson test -C build --print-errorlogs --timeout-multiplier 0 --num-processes "$JOBS"
}
