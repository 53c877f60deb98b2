package endpoint

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"net"
	"os"
	"strings"
	"testing"
)

// TestMain answers every query in this process, over a pipe. Only db.test has an address.
func TestMain(m *testing.M) {
	net.DefaultResolver = &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		client, server := net.Pipe()
		go answer(server)
		return client, nil
	}}
	os.Exit(m.Run())
}

func answer(connection net.Conn) {
	const header, question = 12, "\x02db\x04test\x00\x00\x01\x00\x01"
	var size uint16
	_ = binary.Read(connection, binary.BigEndian, &size)
	message := make([]byte, size)
	if _, err := io.ReadFull(connection, message); err == nil {
		message = message[:header+bytes.IndexByte(message[header:], 0)+5]
		message[2], message[3], message[11] = 0x81, 0x80, 0
		if string(message[header:]) == question {
			message[7] = 1
			message = append(message, 0xc0, header, 0, 1, 0, 1, 0, 0, 0, 60, 0, 4, 127, 0, 0, 9)
		}
		_, _ = connection.Write(append(binary.BigEndian.AppendUint16(nil, uint16(len(message))), message...))
	}
	_ = connection.Close()
}

func TestResolve(t *testing.T) {
	got, err := Resolve(t.Context(), strings.Fields("127.0.0.1:080 [::1]:* *:0 LocalHost:1 db.test:2 main=db.test:3 a=127.0.0.2:4"))
	const want = "127.0.0.1:80,[::1]:*,*:0,localhost:1,db.test=127.0.0.9:2,main=127.0.0.9:3,a=127.0.0.2:4"
	if got != want || err != nil {
		t.Errorf("got %q and %v, want %q", got, err, want)
	}
	for _, grant := range []string{
		"", "80", ":80", "::1:80", "localhost", "localhost:http", "localhost:65536", "localhost:1,*:*", "a,b=localhost:1", "=localhost:1",
		"a=*:1", "127.1:1", "0x7f000001:1", "127.0.0.01:1", "[::1%lo]:1", "*.test:1", "unknown.test:1", "a\x00:1",
	} {
		if got, err := Resolve(t.Context(), []string{grant}); err == nil {
			t.Errorf("%q gave %q", grant, got)
		}
	}
}

// A grant must never turn into a wider one, or into a second setting.
func FuzzResolve(f *testing.F) {
	f.Add("a=[::1]:80")
	f.Add("db.test:*")
	f.Fuzz(func(t *testing.T, grant string) {
		got, _ := Resolve(t.Context(), []string{grant})
		first, _, _ := strings.Cut(got, ",")
		if strings.Count(first, "*") > strings.Count(grant, "*") || got != "" && strings.ContainsAny(grant, ",\x00") {
			t.Errorf("%q gave %q", grant, got)
		}
	})
}
