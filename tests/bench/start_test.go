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

// BenchmarkCachedRun times "pnacl run" against starting the same nexe directly. The programs are given no work.
func BenchmarkCachedRun(b *testing.B) {
	for _, name := range []string{"zlib", "lua"} {
		b.Run(name, func(b *testing.B) { cachedRun(b, name) })
	}
}

func cachedRun(b *testing.B, name string) {
	driver, pexe, dir := testenv.Driver(b), named(b, name).pexe(), b.TempDir()
	run(b, dir, testenv.Tool(b, "minisign"), "-G", "-W", "-s", "key", "-p", "key.pub")
	run(b, dir, driver, "bundle", "--arch", "host", "--sign", "key", "-o", "dist", "app="+pexe)
	run(b, dir, driver, "sign", "--key", "key", "-o", "dist.tar.gz", "dist")
	server := httptest.NewServer(http.FileServerFS(os.DirFS(dir)))
	defer server.Close()
	nexes := files(b, filepath.Join(dir, "dist"), "*/app.nexe")

	routes := []struct {
		name string
		args []string
	}{
		{"nexe", nexes},
		{"pexe", []string{"-O2", pexe}},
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
	t := newTable(fmt.Sprintf("Milliseconds that a cached pnacl run adds to the %.1f of starting %s's nexe", m[0].wall.Seconds()*1000, name), "elapsed", "CPU")
	for i, route := range routes {
		t.add(route.name, (m[i+1].wall-m[0].wall).Seconds()*1000, (m[i+1].cpu-m[0].cpu).Seconds()*1000)
	}
	t.print(b)
}

// BenchmarkFirstRun shows what a first start at -O0 gains and costs. No process is left in the background to disturb it.
func BenchmarkFirstRun(b *testing.B) {
	t := newTable("At -O0, over -O2", "time to the first start", "run time")
	for _, name := range []string{"lua", "sqlite", "zstd"} {
		p, pnacl := named(b, name), newTranslator(b)
		pexe := p.pexe()
		start := func(level string) contender {
			return func() sample {
				pnacl.pnacl("cache", "clear", "shard", "run")
				return pnacl.pnacl("run", level, pexe, "0")
			}
		}
		pnacl.pnacl("run", "-O0", pexe, "0") // builds the runtime
		started := race(b, start("-O0"), start("-O2"))
		ran := p.race([]string{pnacl.driver, "run", "-O0", pexe}, []string{pnacl.driver, "run", "-O2", pexe})
		t.add(name, ratio(started[0].wall, started[1].wall), ratio(ran[0].wall, ran[1].wall))
	}
	t.print(b)
}
