package bench

import (
	"bytes"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

// BenchmarkRepairs compares table AES under -fsecret=linearize with its leaky self.
func BenchmarkRepairs(b *testing.B) {
	const (
		bear   = "bearssl.c -I@/inc -I@/src @/src/symcipher/aes_common.c @/src/symcipher/aes_KIND_enc.c @/src/symcipher/aes_KIND_cbcenc.c -DAES=KIND"
		mbed   = "mbedtls.c -I@/include @/library/aes.c @/library/platform_util.c"
		blocks = 200_000
	)
	callers, dir, tracer := filepath.Join(testenv.Root(b), "tests", "secrets", "testdata", "real"), b.TempDir(), testenv.NewTracer(b)
	input := []byte("a key of 16 bytea block of as many")
	t := newTable("Table AES on x86-64, repaired over leaky", "instructions", "time")
	for _, c := range []struct{ name, archive, arguments string }{
		{"BearSSL aes_small", "bearssl", strings.ReplaceAll(bear, "KIND", "small")},
		{"BearSSL aes_big", "bearssl", strings.ReplaceAll(bear, "KIND", "big")},
		{"Mbed TLS, constant tables", "mbedtls", mbed + " -DMBEDTLS_AES_ROM_TABLES"},
		{"Mbed TLS, tables made at run time", "mbedtls", mbed},
	} {
		arguments := strings.Fields(c.arguments)
		for i := range arguments {
			arguments[i] = strings.ReplaceAll(arguments[i], "@", source(b, c.archive))
		}
		var contenders []contender
		var perBlock []uint64
		for i, protection := range []string{"-DUNPROTECTED", "-fsecret=linearize"} {
			pexe, nexe := filepath.Join(dir, "aes.pexe"), filepath.Join(dir, fmt.Sprint(i, ".nexe"))
			run(b, callers, append([]string{testenv.Driver(b), "cc", "-O2", protection, "-o", pexe}, arguments...)...)
			run(b, dir, testenv.Driver(b), "translate", "--arch", "x86-64", "-o", nexe, pexe)
			one, _ := tracer.Run(b, "qemu-x86_64", input, nexe, "001")
			many, _ := tracer.Run(b, "qemu-x86_64", input, nexe, "101")
			perBlock = append(perBlock, many.Instructions-one.Instructions)
			contenders = append(contenders, func() sample {
				cmd := exec.Command(nexe, fmt.Sprint(blocks))
				cmd.Stdin = bytes.NewReader(input)
				return execute(b, cmd)
			})
		}
		samples := race(b, contenders...)
		t.add(c.name, ratio(perBlock[1], perBlock[0]), ratio(samples[1].cpu, samples[0].cpu))
	}
	t.print(b)
}
