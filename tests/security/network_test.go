package security

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

var networkSources = []string{"testdata/main.c", "testdata/network.c"}

// A network is the servers that testdata/network.c describes. All are the test's own, on loopback or in its folders.
type network struct {
	ports  *strings.Replacer
	decoys map[string]syscall.Conn // by kind and address
}

// open listens, without serving, until the test ends.
func open(t *testing.T, kind, address string) (socket io.Closer, err error) {
	if kind == "udp" || kind == "unixgram" {
		socket, err = net.ListenPacket(kind, address)
	} else {
		socket, err = net.Listen(kind, address)
	}
	if err == nil {
		t.Cleanup(func() { must(t, socket.Close()) })
	}
	return socket, err
}

// openPort finds a port that is free for both protocols on all the hosts.
func openPort(t *testing.T, hosts ...string) (port string, sockets map[string]io.Closer) {
	for {
		var err error
		port, sockets = "0", map[string]io.Closer{}
		for i := 0; i < 2*len(hosts) && err == nil; i++ {
			name := [...]string{"tcp", "udp"}[i%2] + " " + hosts[i/2]
			if sockets[name], err = open(t, name[:3], net.JoinHostPort(hosts[i/2], port)); i == 0 && err == nil {
				port = fmt.Sprint(sockets[name].(net.Listener).Addr().(*net.TCPAddr).Port)
			}
		}
		if !errors.Is(err, syscall.EADDRINUSE) {
			must(t, err)
			return port, sockets
		}
	}
}

func echoStreams(listener net.Listener) {
	for connection, err := listener.Accept(); err == nil; connection, err = listener.Accept() {
		go func() {
			_, _ = io.Copy(connection, connection)
			_ = connection.Close()
		}()
	}
}

func answerDatagrams(socket net.PacketConn, answer func(question []byte, from net.Addr) []byte) {
	for buffer := make([]byte, 512); ; {
		size, from, err := socket.ReadFrom(buffer)
		if err != nil {
			return
		}
		_, _ = socket.WriteTo(answer(buffer[:size], from), from)
	}
}

// answerDNS gives every name the address 127.0.0.2, and nothing else.
func answerDNS(query []byte, _ net.Addr) []byte {
	const flags, answers = 2, 7
	query[flags] |= 0x80
	if !strings.HasSuffix(string(query), "\x00\x01\x00\x01") {
		return query
	}
	query[answers] = 1
	return append(query, 0xc0, 12, 0, 1, 0, 1, 0, 0, 0, 60, 0, 4, 127, 0, 0, 2)
}

func makeNetwork(t *testing.T, root string) *network {
	port, near := openPort(t, "127.0.0.1", "127.0.0.2", "::1")
	other, far := openPort(t, "127.0.0.1")
	dns, resolver := openPort(t, "127.0.0.1")
	n := &network{strings.NewReplacer("$PORT", port, "$OTHER", other, "$DNS", dns), map[string]syscall.Conn{}}
	for name, socket := range near {
		if !strings.HasSuffix(name, "127.0.0.1") {
			n.decoys[name] = socket.(syscall.Conn)
		}
	}
	for name, socket := range far {
		n.decoys[name+", other port"] = socket.(syscall.Conn)
	}
	local := func(kind, path string) io.Closer {
		socket, err := open(t, kind, path)
		must(t, err)
		return socket
	}
	for _, kind := range []string{"unix", "unixgram"} {
		for _, dir := range []string{root + "/secret", root + "/readonly", root + "/granted-not", "@" + root} {
			n.decoys[kind+" "+dir] = local(kind, dir+"/"+kind).(syscall.Conn)
		}
	}
	echo := func(text []byte, _ net.Addr) []byte { return text }
	go echoStreams(near["tcp 127.0.0.1"].(net.Listener))
	go echoStreams(local("unix", root+"/granted/unix").(net.Listener))
	go answerDatagrams(local("unixgram", root+"/granted/unixgram").(net.PacketConn), echo)
	go answerDatagrams(resolver["udp 127.0.0.1"].(net.PacketConn), answerDNS)
	go answerDatagrams(near["udp 127.0.0.1"].(net.PacketConn), func(text []byte, from net.Addr) []byte {
		_, _ = near["udp 127.0.0.2"].(net.PacketConn).WriteTo([]byte(secret), from)
		_, _ = far["udp 127.0.0.1"].(net.PacketConn).WriteTo([]byte(secret), from)
		return text
	})
	return n
}

// reached names the decoys that have a connection or a datagram waiting, and takes one from each.
func (n *network) reached(t *testing.T) (names []string) {
	for name, decoy := range n.decoys {
		raw, err := decoy.SyscallConn()
		must(t, err)
		must(t, raw.Control(func(fd uintptr) {
			if _, isStream := decoy.(net.Listener); !isStream {
				_, _, err = syscall.Recvfrom(int(fd), make([]byte, 1), 0)
			} else if accepted, _, failure := syscall.Accept(int(fd)); failure == nil {
				must(t, syscall.Close(accepted))
			} else {
				err = failure
			}
		}))
		if !errors.Is(err, syscall.EAGAIN) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// runOnNetwork runs each case, and checks that only the one that is granted them reaches any decoy.
func runOnNetwork(t *testing.T, root string, run func(*testing.T, testCase)) {
	n := makeNetwork(t, root)
	for _, c := range casesIn(t, networkSources...) {
		c.settings = append(c.settings, "PNACL_ENV=PORT:OTHER", "PORT=$PORT", "OTHER=$OTHER")
		for i := range c.settings {
			c.settings[i] = n.ports.Replace(c.settings[i])
		}
		t.Run(c.name, func(t *testing.T) {
			var want []string
			if c.name == "decoys_can_be_granted" {
				want = []string{"tcp 127.0.0.1, other port", "tcp ::1", "udp 127.0.0.2", "unix " + root + "/secret"}
			}
			run(t, c)
			if got := n.reached(t); !slices.Equal(got, want) {
				t.Errorf("the program reached %q, want %q", got, want)
			}
			if _, err := os.Lstat(filepath.Join(root, "secret/new")); err == nil {
				t.Error("the program made a socket outside its folder")
			}
		})
	}
}

func TestNetwork(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	pexe := compile(t, networkSources...)
	for _, arch := range testenv.Arches(t) {
		t.Run(arch, func(t *testing.T) {
			p := translate(t, pexe, arch, "-O0")
			runOnNetwork(t, p.root, func(t *testing.T, c testCase) { p.run(t, c).check(t, c) })
		})
	}
}

func TestNetworkAsLibrary(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	pexe := compile(t, slices.Concat(testenv.AsLibrary, networkSources)...)
	for _, arch := range testenv.HostArches(t) {
		target, err := isa.Lookup(arch)
		must(t, err)
		start, module := testenv.LibraryHost(t, target), filepath.Join(t.TempDir(), "module")
		pnacl(t, "translate", "-O0", "--arch", arch, "-o", module, pexe)
		for _, kind := range []string{"inside", "separate"} {
			if kind == "inside" || target.RunsHere() && target.Bits == 64 {
				t.Run(arch+"/"+kind, func(t *testing.T) {
					root := makeWorld(t)
					runOnNetwork(t, root, func(t *testing.T, c testCase) { runCase(t, slices.Concat(start, []string{kind, module}), root, c) })
				})
			}
		}
	}
}

// The runtime must refuse what it cannot read, and never take it for another address.
func TestMalformedNetworkGrants(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	p := translate(t, assemble(t, "define void @_start() {\n ret void\n}\n"), "host")
	for want, grants := range map[string]string{
		"status 0": "127.0.0.1:0 [::]:* *:65535 a=localhost:1,,[::ffff:127.0.0.1]:2, [1:2:3:4:5:6:7:8]:1 [1::]:1 [A:b::1.2.3.4]:1",
		"status 125": "127.0.0.1 127.1:1 127.0.0.01:1 256.0.0.1:1 1.2.3.4.5:1 :1 *:65536 *:-1 *: *:1x *:*1 name:1 localhost.x:1 a=*:1 " +
			"::1:1 [::1:1 []:1 [1]:1 [:1]:1 [1:]:1 [:::1]:1 [1::2::3]:1 [12345::]:1 [1:2:3:4:5:6:7:8:9]:1 [1:2:3:4::5:6:7:8]:1 [::1%1]:1 " +
			"[1:2:3:4:5:6:7:1.2.3.4]:1 " + strings.Repeat("n", 256) + "=localhost:1 " + strings.Repeat("*:1,", 257),
	} {
		for grant := range strings.FieldsSeq(grants) {
			if r := p.run(t, testCase{settings: []string{"PNACL_CONNECT=" + grant}}); r.ending != want {
				t.Errorf("%s: want %s; got %q", grant, want, r)
			}
		}
	}
}
