package keyscan

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
)

// makeKeys has each format's own tool write secret keys into s/KIND/, and what may be published into p/.
const makeKeys = `
mkdir -p p s/minisign s/signify s/age s/PEM s/DER "s/PKCS #12" s/OpenSSH s/PuTTY s/OpenPGP s/GnuPG
"$MINISIGN" -G -W -s s/minisign/plain -p p/minisign
"$MINISIGN" -S -s s/minisign/plain -m p/minisign
signify-openbsd -G -n -s signify.sec -p signify.pub
signify-openbsd -S -s signify.sec -m signify.pub -x p/signify.sig
mv signify.sec s/signify; mv signify.pub p
age-keygen -o s/age/key; age-keygen -y s/age/key >p/age

openssl genrsa -out rsa 1024; openssl ecparam -name secp256k1 -genkey -out ec; openssl genpkey -algorithm ed25519 -out ed
for form in PEM DER; do
  for key in rsa ec ed; do
    openssl pkcs8 -topk8 -nocrypt -in $key -outform $form -out s/$form/$key.8
    openssl pkcs8 -topk8 -passout pass:word -in $key -outform $form -out s/$form/$key.locked
    openssl pkey -pubout -in $key -outform $form -out p/$key.$form
  done
  openssl rsa -traditional -in rsa -outform $form -out s/$form/rsa
  openssl ec -in ec -outform $form -out s/$form/ec
  openssl req -x509 -key rsa -subj /CN=test -outform $form -out p/certificate.$form
  openssl rsa -RSAPublicKey_out -in rsa -outform $form -out p/rsa1.$form
done
openssl rsa -traditional -aes128 -passout pass:word -in rsa -out s/PEM/rsa.headers
cat p/certificate.PEM ec >s/PEM/chain
openssl pkcs12 -export -passout pass:word -in p/certificate.PEM -inkey rsa -out "s/PKCS #12/key"
openssl pkcs12 -export -passout pass:word -in p/certificate.PEM -nokeys -out p/trusted.p12

ssh-keygen -q -t ed25519 -N '' -f s/OpenSSH/key; mv s/OpenSSH/key.pub p/ssh
puttygen s/OpenSSH/key -o s/PuTTY/key
puttygen s/PEM/rsa -O private-sshcom -o s/PEM/ssh2

export GNUPGHOME=$PWD/g; mkdir -m 700 g; trap 'gpgconf --kill gpg-agent' EXIT
gpg --batch --passphrase '' --quick-generate-key test ed25519
gpg --export-secret-keys >s/OpenPGP/binary; gpg -a --comment 'a note' --export-secret-keys >s/OpenPGP/armored
gpg --export >p/pgp; gpg -a --export >p/pgp.asc
cp g/private-keys-v1.d/* s/GnuPG

tar czf s/DER/backup.tgz p s/DER/ec; tar cjf s/minisign/backup.tbz s/PEM s/minisign/plain; tar czf public.tgz p; mv public.tgz p
cmake -E tar cf s/age/backup.zip --format=zip p s/age/key
`

// savedForms are the ways in which a key in text gets into a file.
var savedForms = map[string]func(key string) string{
	"CRLF and a BOM": func(key string) string { return "\ufeff" + strings.ReplaceAll(key, "\n", "\r\n") },
	"UTF-16":         func(key string) string { return "\xff\xfe" + strings.Join(strings.Split(key, ""), "\x00") + "\x00" },
	"YAML":           func(key string) string { return "key: |\n  " + strings.ReplaceAll(key, "\n", "\n  ") },
	"C":              func(key string) string { return `char k[] = "` + strings.ReplaceAll(key, "\n", "\\n\"\n  \"") + `";` },
	"a program":      func(key string) string { return "\x7fELF" + strings.Repeat("\x00\xc3", 5000) + key + "\x00\xff" },
	"base64":         func(key string) string { return base64.StdEncoding.EncodeToString([]byte(key)) + "\n" },
	"JSON": func(key string) string {
		text, _ := json.Marshal(map[string]string{"key": key})
		return strings.ReplaceAll(string(text), "/", `\/`)
	},
}

func TestKeysOfRealTools(t *testing.T) {
	cmd := exec.Command("sh", "-ec", makeKeys)
	cmd.Dir, cmd.Env = t.TempDir(), append(os.Environ(), "MINISIGN="+testenv.Tool(t, "minisign"))
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v (scripts/setup installs the tools)\n%s", err, out)
	}
	secret, _ := filepath.Glob(cmd.Dir + "/s/*/*")
	public, _ := filepath.Glob(cmd.Dir + "/p/*")
	if len(secret) < 30 || len(public) < 20 {
		t.Fatalf("the tools wrote %d secret files and %d public ones", len(secret), len(public))
	}
	for _, path := range append(secret, public...) {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		want := strings.TrimPrefix(filepath.Base(filepath.Dir(path)), "p")
		if got := Find(data); got != want {
			t.Errorf("%s: found %q, want %q", path, got, want)
		}
		for name, save := range savedForms {
			isText := !bytes.ContainsFunc(data, func(r rune) bool { return r > '~' || r == 0 })
			if got := Find([]byte(save(string(data)))); got != want && (isText || name == "base64") {
				t.Errorf("%s as %s: found %q, want %q", path, name, got, want)
			}
		}
	}
}

func TestLabelsAndLookalikes(t *testing.T) {
	body := strings.Repeat("Ab3", 14) + "A"
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	for text, want := range map[string]string{
		encode("EdScB2" + strings.Repeat("?", 152)):                                      Minisign,
		"tls.key: " + encode("-----BEGIN EC PRIVATE KEY-----\n"+body) + "\nkind: Secret": "PEM",
		`{"kty": "OKP", "d": "` + body + `"}`:                                            "JSON Web Key",
		`{"d":"` + body + `","kty":"EC"}`:                                                "JSON Web Key",
		"[Interface]\nPrivateKey = " + body + "=\n":                                      "WireGuard",
		"-----BEGIN OpenVPN Static key V1-----\n" + body:                                 "OpenVPN",
		"Private-key-format: v1.3\nAlgorithm: 13\nPrivateKey: " + body:                   "DNSSEC",
		"<RSAKeyValue><Modulus>" + body + "</Modulus><P>" + body:                         "XML",

		`{"kty": "OKP", "x": "` + body + `"}`:                                     "",
		"<RSAKeyValue><Modulus>" + body + "</Modulus></RSAKeyValue>":              "",
		"-----BEGIN PRIVATE KEY-----\n...\n-----END PRIVATE KEY-----\n" + body:    "",
		"-----BEGIN RSA PRIVATE KEY-----\x00" + body:                              "",
		"A file that starts with -----BEGIN PRIVATE KEY----- is secret. " + body:  "",
		"untrusted comment: minisign encrypted secret key\nAGE-SECRET-KEY-1...\n": "",
		"": "",
	} {
		if got := Find([]byte(text)); got != want {
			t.Errorf("%q: found %q, want %q", text, got, want)
		}
	}
}

func TestRandomBytesAreNoKey(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	for i := range 20000 {
		data := make([]byte, 32+i%300)
		_, _ = random.Read(data)
		data[0] = "\x30\x94\x95\xc5"[i%4]
		if kind := Find(data); kind != "" {
			t.Fatalf("%x is taken for a key (%s)", data, kind)
		}
	}
}

func TestUnpackingIsBounded(t *testing.T) {
	var member bytes.Buffer
	w := gzip.NewWriter(&member)
	if _, err := w.Write(make([]byte, 1<<20)); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	s := scanner{budget: 4 << 20}
	if s.scan(bytes.Repeat(member.Bytes(), 10000), 0); s.budget != 0 {
		t.Errorf("%d bytes of the budget are left", s.budget)
	}
}

func FuzzFind(f *testing.F) {
	for _, seed := range []string{"PK\x03\x04", "\x1f\x8b", "BZh9", "\xff\xfeB\x00", "LS0tLS1CRUdJTi", "\x30\x22\x02\x01\x00", "\xc5\xc1"} {
		f.Add([]byte(seed + strings.Repeat("\x04", 40)))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		Find(data)
		if kind := Find(append(data, "RWQAAEIy"+strings.Repeat("A", 204)...)); kind != Minisign {
			t.Errorf("with a minisign key at the end, found %q", kind)
		}
	})
}
