package release

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

const dataFile = "/data/assets/naïve #1.txt"

// nginx serves the user's folder on a free loopback port.
func (u *user) nginx() (url string, stop func()) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	u.check(err)
	u.check(listener.Close())
	u.write("nginx.conf", fmt.Sprintf(`daemon off; master_process off; pid nginx.pid; events {}
http {
  log_format paths '$uri'; access_log access.log paths;
  log_format sizes '$body_bytes_sent'; access_log sizes.log sizes;
  client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
  server { listen %s; root .; }
}`, listener.Addr()))
	cmd := u.command(testenv.Tool(u, "nginx"), "-p", u.dir, "-c", "nginx.conf", "-e", "stderr", "-g", "error_log stderr crit;")
	cmd.Stderr = u.Output()
	u.check(cmd.Start())
	stop = sync.OnceFunc(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	u.Cleanup(stop)
	// nginx writes this file once it holds the port.
	for start := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		if _, err := os.Stat(u.path("nginx.pid")); err == nil || time.Since(start) > time.Minute {
			u.check(err)
			break
		}
	}
	return "http://" + listener.Addr().String(), stop
}

// requests returns the paths that nginx was asked for since the last call.
func (u *user) requests(url string) []string {
	// nginx logs a request after answering it, but before it takes up the next.
	response, err := http.Get(url + "/barrier")
	u.check(err)
	u.check(response.Body.Close())
	log := strings.ReplaceAll(u.read("access.log"), "/barrier\n", "")
	u.check(os.Truncate(u.path("access.log"), 0))
	return strings.Fields(strings.NewReplacer("/dist/", "", `assets/na\xC3\xAFve #1.txt`, "*").Replace(log))
}

func TestEveryRouteFromNginx(t *testing.T) {
	u := newUser(t).with("GODEBUG=cpu.avx2=off")
	u.pnacl("sign", "--key", "release.key", "-o", "dist.tar.gz", "dist").prints("")
	u.pnacl("sign", "--key", "release.key", "-o", "dist.zip", "dist").prints("")
	url, stop := u.nginx()
	signed := []string{"manifest.yaml", "manifest.yaml.minisig", "x86-64/probe.nexe", "data/*"}
	routes := map[string][]string{
		"dist": {}, "dist/manifest.yaml": {}, "dist/probe.nmf": {}, "dist.tar.gz": {}, "dist.zip": {},
		url + "/dist/manifest.yaml": signed, url + "/dist/": signed, url + "/dist": signed,
		url + "/dist/probe.nmf": append([]string{"probe.nmf"}, signed...),
		url + "/dist.tar.gz":    {"/dist.tar.gz"},
	}
	clients := map[string]*user{}
	for route, downloads := range routes {
		clients[route] = u.with("PNACL_CACHE=" + t.TempDir()).withoutLLVM()
		clients[route].pnacl("run", "--trust", "release.pub", route, "cat", dataFile).prints("shipped\n")
		u.equal(downloads, u.requests(url))
	}
	manifest := url + "/dist/manifest.yaml"
	clients[manifest].pnacl("run", "--trust", "release.pub", manifest, "write", dataFile).gives(1, "")
	u.equal(signed[:2], u.requests(url))

	stranger := u.withNewCache()
	stranger.pnacl("run", manifest, "cat", dataFile).prints("shipped\n")
	u.equal(slices.Delete(slices.Clone(signed), 1, 2), u.requests(url))
	stranger.withoutLLVM().pnacl("run", "--arch", "x86-32", manifest).fails("LLVM", "the bundle has no nexe for x86-32")

	u.requests(url)
	u.withNewCache().pnacl("run", "--trust", "release.pub", "--arch", "x86-32", manifest).prints("hello\n")
	u.equal([]string{"manifest.yaml", "manifest.yaml.minisig", "probe.pexe", "data/*"}, u.requests(url))

	u.write("lone/app.nmf", `{"program": {"x86-64": {"url": "app.nexe"}, "portable": {"pnacl-translate": {"url": "my%20app.pexe"}}}}`)
	u.write("lone/my app.pexe", u.read("probe.pexe"))
	stranger.pnacl("run", url+"/lone/app.nmf", "args").prints("my app\nargs\n")
	stranger.pnacl("run", url+"/probe.pexe").prints("hello\n")
	stranger.pnacl("run", "--trust", "release.pub", url+"/lone/app.nmf").fails("no signature")
	stranger.pnacl("run", url+"/dist/x86-64/probe.nexe").fails("is a lone nexe")

	stop()
	for route, client := range clients {
		client.pnacl("run", "--trust", "release.pub", route, "cat", dataFile).gives(0, "shipped\n")
	}
	stranger.pnacl("run", manifest, "cat", dataFile).gives(0, "shipped\n").says("running the copy from the last visit")
	stranger.pnacl("run", url+"/lone/app.nmf").gives(0, "hello\n")
	stranger.pnacl("run", url+"/never-seen/").fails("connection refused")
	clients[manifest].pnacl("run", "--trust", "other.pub", manifest).fails("but you trust")
}

func TestTrustedKeysFolder(t *testing.T) {
	u := newUser(t).withoutLLVM()
	frozen := filepath.Join(testenv.Root(t), "tests/release/testdata/v1") // only its nexes need a key
	u.write("config/pnacl/trusted-keys/release.pub", u.read("release.pub"))
	u.pnacl("run", "--arch", "x86-64", frozen).fails("no key that you trust signed the bundle")
	u.tool("cp", frozen+".pub", "config/pnacl/trusted-keys").succeeds()
	u.pnacl("run", "--arch", "x86-64", frozen).succeeds()
	u.pnacl("run", frozen+"/x86-64/frozen.nexe").fails("version 1, whose code cannot be validated", "run its pexe")
	u.pnacl("run", "dist").prints("hello\n")
	u.pnacl("run", "--trust", "other.pub", "dist").fails("but you trust")
	u.replace("dist/manifest.yaml", "1.10", "1.11")
	u.pnacl("run", "dist").fails("does not match its signature")
}

// serve serves the user's folder, but for the requests that a fault, if one is set, handles.
func (u *user) serve() (url string, fault *atomic.Pointer[faultHandler]) {
	fault = new(atomic.Pointer[faultHandler])
	files := http.FileServer(http.Dir(u.dir))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if f := fault.Load(); f != nil && strings.HasSuffix(r.URL.Path, f.suffix) {
			f.handle(w, r)
		} else {
			files.ServeHTTP(w, r)
		}
	}))
	u.Cleanup(server.Close)
	return server.URL, fault
}

type faultHandler struct {
	suffix string
	handle http.HandlerFunc
}

func answer(content string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, content) }
}

// halfOf promises content, and sends half. Then it hangs up, or else waits for the client to.
func halfOf(content string, stall bool) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Length", strconv.Itoa(len(content)))
		fmt.Fprint(w, content[:len(content)/2])
		w.(http.Flusher).Flush()
		if stall {
			<-r.Context().Done()
		}
	}
}

func silence(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func endless(w http.ResponseWriter, r *http.Request) {
	for block := make([]byte, 64<<10); r.Context().Err() == nil; {
		_, _ = w.Write(block)
	}
}

func TestFaultyServers(t *testing.T) {
	u := newUser(t)
	url, fault := u.serve()
	changed := func(name string) http.HandlerFunc {
		u.flip("dist/" + name)
		defer u.flip("dist/" + name)
		return answer(u.read("dist/" + name))
	}
	const nexe = "x86-64/probe.nexe"
	manifest, nexeBytes := u.read("dist/manifest.yaml"), u.read("dist/"+nexe)
	edited := func(old, new string) http.HandlerFunc { return answer(strings.Replace(manifest, old, new, 1)) }
	u.pnacl("sign", "--replace", "--key", "other.key", "-o", "other", "dist").prints("")
	for _, c := range []struct {
		file   string
		handle http.HandlerFunc
		want   string
	}{
		{nexe, changed(nexe), "probe.nexe: its SHA-256 is"},
		{".txt", changed(dataFile), ".txt: its SHA-256 is"},
		{".nmf", changed("probe.nmf"), "probe.nmf: its SHA-256 is"},
		{".minisig", changed("manifest.yaml.minisig"), "signature"},
		{".yaml", edited("1.10", "1.11"), "does not match its signature"},
		{nexe, answer(u.read("dist/arm/probe.nexe")), nexe + ": it"},
		{".minisig", answer(u.read("other/manifest.yaml.minisig")), "but you trust"},
		{".minisig", http.NotFound, "it is not signed"},
		{nexe, halfOf(nexeBytes, false), "the download was cut"},
		{".yaml", halfOf(manifest, false), "the download was cut"},
		{nexe, answer(nexeBytes[:100]), "it has 100 bytes, but the manifest says"},
		{nexe, halfOf(nexeBytes, true), "the server has stalled"},
		{".nmf", silence, "the server has stalled"},
		{nexe, endless, "larger than the"},
		{".yaml", endless, "larger than the"},
		{nexe, http.NotFound, "probe.nexe: the server answers 404 Not Found"},
		{".nmf", http.NotFound, "probe.nmf: the server answers 404 Not Found"},
		{".yaml", edited("format: 1", "format: 3"), "format 3 is newer than this pnacl"},
		{".yaml", edited("abi: 2", "abi: 3"), "needs ABI 3"},
		{".yaml", edited("path: "+nexe, "path: ../other/"+nexe), "leaves the bundle"},
	} {
		store := t.TempDir()
		client := u.with("PNACL_CACHE=" + store).withoutLLVM()
		run := func(timeout string) result {
			return client.pnacl("run", "--network-timeout", timeout, "--trust", "release.pub", "--arch", "x86-64", url+"/dist/probe.nmf", "cat", dataFile)
		}
		fault.Store(&faultHandler{c.file, c.handle})
		run(map[bool]string{true: "1s", false: "1m"}[strings.Contains(c.want, "stalled")]).fails(c.want)
		fault.Store(nil)
		run("1m").prints("shipped\n")
	}
}

func TestFaultyUnsignedDownloads(t *testing.T) {
	u := newUser(t).withNewCache()
	url, fault := u.serve()
	for name, arch := range map[string]string{"probe.pexe": "x86-32", "arm/probe.nexe": "arm"} {
		u.write("damaged", u.read("dist/"+name))
		u.flip("damaged")
		fault.Store(&faultHandler{filepath.Ext(name), answer(u.read("damaged"))})
		u.pnacl("run", "--arch", arch, url+"/dist").fails(name + ": its SHA-256 is")
	}
	for _, link := range []string{"../probe.pexe", "%2e%2e/probe.pexe", "/probe.pexe", url + "/probe.pexe"} {
		u.write("lone/a.nmf", `{"program": {"portable": {"pnacl-translate": {"url": "`+link+`"}}}}`)
		u.pnacl("run", url+"/lone/a.nmf").fails("leaves the bundle")
	}
	fault.Store(nil)
	u.pnacl("run", url+"/dist").prints("hello\n")

	// A failed update leaves the last good release to run, as does a server that is down, but a withdrawn one does not run.
	fault.Store(&faultHandler{".yaml", answer(strings.Replace(u.read("dist/manifest.yaml"), u.manifest("dist").Programs[0].Pexe.SHA256, strings.Repeat("a", 64), 1))})
	u.pnacl("run", url+"/dist").gives(0, "hello\n").says("SHA256SUMS: it does not agree", "the copy from the last visit, probe 1.10")
	u.pnacl("run", "--no-fallback", url+"/dist").fails("SHA256SUMS: it does not agree")
	fault.Store(&faultHandler{"", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }})
	u.pnacl("run", url+"/dist").gives(0, "hello\n").says("502")
	fault.Store(&faultHandler{"", http.NotFound})
	u.pnacl("run", url+"/dist").fails("404")
}

func TestFaultyLocalBundles(t *testing.T) {
	u := newUser(t)
	run := func(name string) result { return u.pnacl("run", "--arch", "x86-64", name) }
	run("dist").prints("hello\n")
	for _, name := range u.files("dist") {
		u.flip("dist/" + name)
		switch name {
		case "manifest.yaml.minisig": // matters only to one who trusts a key
		case "x86-64/probe.nexe", "probe.pexe", "probe.nmf", "manifest.yaml", "SHA256SUMS", dataFile[1:]:
			run("dist").fails()
		default:
			u.tool("tar", "czf", "changed.tgz", "dist").succeeds()
			run("changed.tgz").fails(name + ": its SHA-256")
		}
		u.flip("dist/" + name)
	}
	u.check(os.Remove(u.path("dist/probe.pexe")))
	u.check(os.Symlink("../probe.pexe", u.path("dist/probe.pexe")))
	run("dist").fails("dist/probe.pexe: it is a link that leaves the bundle")
	u.tool("tar", "czf", "linked.tgz", "dist").succeeds()
	run("linked.tgz").fails("is a link")
}
