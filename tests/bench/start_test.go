package bench

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

// BenchmarkCachedRun times "pnacl run" against starting the same nexe directly. The program is Lua, given no work.
func BenchmarkCachedRun(b *testing.B) {
	driver, pexe, dir := testenv.Driver(b), named(b, "lua").pexe(), b.TempDir()
	run(b, dir, testenv.Tool(b, "minisign"), "-G", "-W", "-s", "key", "-p", "key.pub")
	run(b, dir, driver, "bundle", "--arch", "host", "--sign", "key", "-o", "dist", "lua="+pexe)
	run(b, dir, driver, "sign", "--key", "key", "-o", "dist.tar.gz", "dist")
	server := httptest.NewServer(http.FileServerFS(os.DirFS(dir)))
	defer server.Close()
	nexes := files(b, filepath.Join(dir, "dist"), "*/lua.nexe")

	routes := []struct {
		name string
		args []string
	}{
		{"nexe", nexes},
		{"pexe", []string{pexe}},
		{"unsigned folder", []string{"dist"}},
		{"signed folder", []string{"--trust", "key.pub", "dist"}},
		{"signed archive", []string{"--trust", "key.pub", "dist.tar.gz"}},
		{"signed URL, on loopback", []string{"--trust", "key.pub", server.URL + "/dist/manifest.yaml"}},
	}
	contenders := []contender{command(b, dir, nexes[0], "0")}
	for _, route := range routes {
		start := command(b, dir, slices.Concat([]string{driver, "run"}, route.args, []string{"0"})...)
		start() // fills the cache
		contenders = append(contenders, start)
	}
	m := race(b, contenders...)
	t := newTable(fmt.Sprintf("Milliseconds that a cached pnacl run adds to the %.1f of starting the nexe", m[0].wall.Seconds()*1000), "elapsed", "CPU")
	for i, route := range routes {
		t.add(route.name, (m[i+1].wall-m[0].wall).Seconds()*1000, (m[i+1].cpu-m[0].cpu).Seconds()*1000)
	}
	t.print(b)
}
