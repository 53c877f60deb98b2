# source: curl
# needs: zlib
# Autoconf, automake and libtool. In place of its own suite, curl fetches from an nginx on loopback.

build() {
	./configure --without-ssl --without-libpsl
	make -j"$JOBS"
	make install
}

serve() {
	rm -rf server
	mkdir -p server/www
	cp CHANGES.md configure server/www
	for port in $(shuf -i 20000-32000 -n 20); do
		cat >server/nginx.conf <<-END
			master_process off; pid nginx.pid; events {}
			http {
				access_log access.log; gzip on; gzip_types *;
				client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;
				server { listen 127.0.0.1:$port; root www; dav_methods PUT; location = /moved { return 302 /configure; } }
			}
		END
		if PATH=$PATH:/usr/sbin nginx -p "$PWD/server" -c nginx.conf -e error.log >server/output 2>&1; then
			trap 'kill "$(cat server/nginx.pid)"' EXIT
			return
		fi
	done
	cat server/output
	false
}

check() {
	serve
	local url=http://127.0.0.1:$port curl=("$PNACL_PREFIX/bin/curl" --disable --noproxy '*' --fail --silent --show-error)
	# Without a grant it cannot connect.
	if "${curl[@]}" "$url/configure"; then false; fi
	[ ! -s server/access.log ]

	export PNACL_CONNECT=127.0.0.1:$port
	"${curl[@]}" "$url/configure" | cmp - configure
	"${curl[@]}" --location --compressed --dump-header headers "$url/moved" | cmp - configure
	grep -i '^content-encoding: gzip' headers
	"${curl[@]}" --range 100-199 "$url/configure" | cmp - <(head -c 200 configure | tail -c 100)
	"${curl[@]}" --upload-file CHANGES.md "$url/uploaded"
	cmp server/www/uploaded CHANGES.md
	"${curl[@]}" --parallel "$url/{configure,CHANGES.md}" --output 'server/#1'
	cmp server/configure configure
	cmp server/CHANGES.md CHANGES.md
}
