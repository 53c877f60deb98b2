// Package crypto judges the tracking of secrets on real cryptographic libraries, and on random programs.
package crypto

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

var all = flag.Bool("all", false, "use every library, at several levels of optimization")

// A library is called by testdata/NAME.c.
type library struct {
	name    string
	dir     string
	flags   string // its folders of headers start with -I
	sources string // patterns
	plants  []plant
}

// A plant is a leak of some value, put at the start of a function.
type plant struct{ file, function, value string }

var libraries = []library{
	{"libgcrypt", "cipher", "-I.", "", []plant{
		{"kyber-common.c", "poly_tomsg", "a->coeffs[255]"},
		{"kyber-common.c", "poly_frommsg", "msg[0]"},
		{"kyber-common.c", "cbd2", "buf[1]"},
		{"kyber-common.c", "invntt", "r[0]"},
	}},
	{"bearssl", "src", "-I. -I../inc", `aead/?cm.c codec/ccopy.c codec/???32?e.c codec/???64be.c ec/ec_c25519_m31.c ec/ec_p256_m31.c ec/ec_secp256r1.c
		hash/ghash_ctmul.c hash/sha2*.c mac/hmac.c rand/hmac_drbg.c symcipher/aes_ct*.c symcipher/des_ct.c symcipher/des_ct_cbcenc.c
		symcipher/des_support.c symcipher/chacha20_ct.c symcipher/poly1305_ctmul.c`, []plant{
		{"symcipher/aes_ct.c", "br_aes_ct_bitslice_Sbox", "q[0]"},
		{"symcipher/aes_ct_enc.c", "shift_rows", "q[7]"},
		{"symcipher/aes_ct64.c", "br_aes_ct64_skey_expand", "comp_skey[1]"},
		{"hash/ghash_ctmul.c", "br_ghash_ctmul", "((const unsigned char *)h)[5]"},
		{"aead/gcm.c", "br_gcm_get_tag", "ctx->y[15]"},
		{"aead/ccm.c", "br_ccm_get_tag", "ctx->cbcmac[0]"},
		{"symcipher/des_ct.c", "Fconf", "r0"},
		{"hash/sha2small.c", "br_sha2small_round", "val[3]"},
		{"hash/sha2big.c", "sha2big_round", "val[0]"},
		{"rand/hmac_drbg.c", "br_hmac_drbg_generate", "ctx->K[31]"},
		{"ec/ec_c25519_m31.c", "cswap", "ctl"},
		{"ec/ec_p256_m31.c", "p256_double", "Q->x[0]"},
	}},
	{"mbedtls", "library", "-I. -I../include", "chacha*.c poly1305.c md.c md5.c ripemd160.c sha*.c hkdf.c pkcs5.c hmac_drbg.c constant_time.c platform_util.c", []plant{
		{"chacha20.c", "chacha20_inner_block", "state[5]"},
		{"poly1305.c", "poly1305_compute_mac", "ctx->acc[0]"},
		{"poly1305.c", "poly1305_process", "ctx->r[1]"},
		{"sha256.c", "mbedtls_sha256_finish", "ctx->state[0]"},
		{"sha512.c", "mbedtls_sha512_finish", "ctx->state[7]"},
		{"sha1.c", "mbedtls_sha1_finish", "ctx->state[1]"},
		{"md.c", "mbedtls_md_hmac_finish", "((unsigned char *)ctx->hmac_ctx)[3]"},
		{"hmac_drbg.c", "mbedtls_hmac_drbg_random_with_add", "((mbedtls_hmac_drbg_context *)p_rng)->V[0]"},
		{"sha3.c", "keccak_f1600", "ctx->state[2]"},
		{"hkdf.c", "mbedtls_hkdf_expand", "prk[63]"},
	}},
	{"libsodium", "src/libsodium", "-Iinclude/sodium -DCONFIGURED=1 -DNATIVE_LITTLE_ENDIAN -fno-strict-aliasing", `sodium/utils.c crypto_verify/*/*.c
		crypto_aead/xchacha20poly1305/*/*.c crypto_onetimeauth/poly1305/*.c crypto_onetimeauth/poly1305/donna/*.c crypto_stream/*a20/stream_?????20.c
		crypto_stream/chacha20/*.c crypto_stream/*a20/ref/*.c crypto_core/salsa/*/*.c crypto_core/hsalsa20/*/*.c crypto_core/hchacha20/*.c
		crypto_core/ed25519/ref10/*.c crypto_scalarmult/curve25519/*.c crypto_scalarmult/curve25519/ref10/*.c crypto_generichash/blake2b/ref/*ref.c
		crypto_generichash/blake2b/ref/generichash_blake2b.c crypto_auth/hmacsha256/*.c crypto_auth/hmacsha512/*.c crypto_hash/sha*/cp/*.c
		crypto_shorthash/siphash24/ref/*siphash24_ref.c crypto_sign/ed25519/ref10/keypair.c crypto_sign/ed25519/ref10/sign.c crypto_secretbox/*easy.c`, []plant{
		{"crypto_stream/chacha20/ref/chacha20_ref.c", "chacha20_encrypt_bytes", "ctx->input[4]"},
		{"crypto_onetimeauth/poly1305/donna/poly1305_donna32.h", "poly1305_finish", "st->h[0]"},
		{"crypto_generichash/blake2b/ref/blake2b-compress-ref.c", "blake2b_compress_ref", "block[3]"},
		{"crypto_core/ed25519/ref10/ed25519_ref10.c", "ge25519_cmov8_base", "b"},
		{"crypto_core/ed25519/ref10/ed25519_ref10.c", "sc25519_muladd", "b[1]"},
		{"crypto_core/hsalsa20/ref2/core_hsalsa20_ref2.c", "crypto_core_hsalsa20", "k[31]"},
		{"crypto_hash/sha512/cp/hash_sha512_cp.c", "SHA512_Transform", "state[0]"},
	}},
}

// The ways in which a planted value leaks, in turn.
var plantedLeaks = []string{
	"static volatile int n; if ((%s) & 1) n++;",
	"static volatile char table[256]; table[(%s) & 255]++;",
	"static volatile unsigned n = 3; n = (unsigned)(%s) * 999 / (n | 1);",
	"static volatile int n; for (int i = (%s) & 7; i >= 0; i--) n++;",
}

// pnacl runs the driver in a folder, and gives both its streams.
func pnacl(t testing.TB, dir string, mostStatus int, args ...string) string {
	t.Helper()
	cmd := exec.Command(testenv.Driver(t), args...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if status := cmd.ProcessState.ExitCode(); status < 0 || status > mostStatus {
		t.Fatalf("%s: %v\n%.4000s", cmd, err, out)
	}
	return string(out)
}

func write(t testing.TB, path string, data []byte) {
	t.Helper()
	if err := os.WriteFile(path, data, 0o644); err != nil {
		t.Fatal(err)
	}
}

// build is a library's unpacked source, with its objects beside it.
type build struct {
	library
	t      testing.TB
	caller string
}

func (l library) unpack(t testing.TB) build {
	l.dir = filepath.Join(testenv.Source(t, l.name), l.dir)
	input := make([]byte, 400)
	_, _ = rand.NewChaCha8([32]byte{}).Read(input)
	write(t, filepath.Join(l.dir, "input"), input)
	return build{l, t, filepath.Join(testenv.Root(t), "tests", "crypto", "testdata", l.name+".c")}
}

func (b build) cc(args ...string) string {
	return pnacl(b.t, b.dir, 0, slices.Concat([]string{"cc", "-w", "-g"}, strings.Fields(b.flags), args)...)
}

func (b build) compile(level string) (objects []string) {
	var sources []string
	for pattern := range strings.FieldsSeq(b.sources) {
		found, _ := filepath.Glob(filepath.Join(b.dir, pattern))
		for _, path := range found {
			sources, objects = append(sources, path[len(b.dir)+1:]), append(objects, strings.TrimSuffix(filepath.Base(path), "c")+"o")
		}
	}
	if len(sources) > 0 {
		b.cc(append(sources, "-c", level)...)
	}
	return objects
}

func (b build) link(objects []string, flags ...string) (reports string) {
	return b.cc(slices.Concat([]string{b.caller, "-Wl,--gc-sections", "-o", "program.pexe"}, flags, objects)...)
}

func (b build) track() (reports string) {
	return pnacl(b.t, b.dir, 1, "leaks", "--stdin", "input", "program.pexe")
}

var reportStart = regexp.MustCompile(`(?m)^(?:pnacl: warning: )?(?:\S*/)?([^\s/]+:\d+): `)

// reportedLines lists FILE:LINE, without folders.
func reportedLines(reports string) (lines []string) {
	for _, match := range reportStart.FindAllStringSubmatch(reports, -1) {
		lines = append(lines, match[1])
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}

func eachLibrary(t *testing.T, test func(*testing.T, build)) {
	testenv.Long(t)
	for i, l := range libraries {
		if i == 0 || *all {
			t.Run(l.name, func(t *testing.T) {
				t.Parallel()
				test(t, l.unpack(t))
			})
		}
	}
}

func TestConstantTimeCodeRaisesNoReport(t *testing.T) {
	eachLibrary(t, func(t *testing.T, b build) {
		levels := []string{"-O2"}
		if *all {
			levels = []string{"-O0", "-Os", "-O2"}
		}
		for _, level := range levels {
			objects := b.compile(level)
			if b.link(objects, level, "-fsecret=error"); len(objects) > 0 {
				b.link(objects, level, "-fsecret=error", "-DANY_LENGTH")
			}
		}
		if !*all {
			return
		}
		if reports := b.track(); reports != "no secret leaks in this run\n" {
			t.Error(reports)
		}
	})
}

func TestPlantedLeaksAreFound(t *testing.T) {
	eachLibrary(t, func(t *testing.T, b build) {
		var want []string
		for i, p := range b.plants {
			path := filepath.Join(b.dir, p.file)
			text, _ := os.ReadFile(path)
			at := regexp.MustCompile(`\b` + p.function + `\s*\([^;{]*\)\s*\{`).FindIndex(text)
			if at == nil {
				t.Fatalf("%s does not define %s", p.file, p.function)
			}
			write(t, path, slices.Insert(text, at[1], []byte("{"+fmt.Sprintf(plantedLeaks[i%len(plantedLeaks)], p.value)+"}")...))
			want = append(want, fmt.Sprint(filepath.Base(p.file), ":", 1+bytes.Count(text[:at[1]], []byte("\n"))))
		}
		slices.Sort(want)
		static := b.link(b.compile("-O2"), "-O2", "-DANY_LENGTH")
		for name, reports := range map[string]string{"link": static, "run": b.track()} {
			if diff := cmp.Diff(want, reportedLines(reports)); diff != "" {
				t.Errorf("the %s (-want +got):\n%s\n%.3000s", name, diff, reports)
			}
		}
	})
}
