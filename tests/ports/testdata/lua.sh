# source: lua
# Lua's Makefile. Its "make test" only prints the version, so a script of ours
# is compared with a native build.

build() {
	mkdir native
	"$CLANG" -w -DLUA_USE_POSIX -DLUA_COMPAT_5_3 $(ls src/*.c | grep -v luac.c) -lm -o native/lua
	native/lua "$DATA/features.lua" >expected
	make -C src -j"$JOBS" CC="$CC" AR="$AR rcu" RANLIB="$RANLIB" ALL=lua posix
}

check() {
	make test
	cp "$DATA/features.lua" .
	src/lua features.lua | diff expected -
}
