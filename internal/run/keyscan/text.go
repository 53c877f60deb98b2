package keyscan

import (
	"bytes"
	"encoding/base64"
	"iter"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/base/lazy"
)

const (
	// A backslash counts, since JSON may escape a slash.
	base64Digit = `[A-Za-z0-9+/\\]`
	// What may lie between a label and its key: line ends, the quoting of a string, and header lines.
	armorFiller = `(?:[^\w\x00]|\\[nr]|&#\w+;|[\w-]+: (?:[^\n\\\x00]|\\[^n])*)*`
	// White space, also inside a quoted string.
	space = `(?:[\s"]|\\[nr])`
	// window is how far past its marker a pattern looks.
	window = 2 << 10
)

// textFormats are found anywhere in a file: in a script, in JSON, or among a program's strings.
var textFormats = []struct {
	kind, marker string
	rest         *lazy.Regexp // what follows the marker
}{
	// In base64: "Ed", then the names of the password's hash and of the checksum.
	{Minisign, "RWRTY0Iy", following(base64Digit + `{48}`)},
	{Minisign, "RWQAAEIy", following(base64Digit + `{48}`)},
	{"signify", "RWRCS", following(`[wxyz0-9+/]` + base64Digit + `{133,}=`)},
	{"OpenSSH", "BEGIN OPENSSH PRIVATE KEY", armored("")},
	{"OpenPGP", "BEGIN PGP ", armored(`(?:PRIVATE|SECRET) KEY BLOCK`)},
	{"OpenVPN", "BEGIN OpenVPN ", armored(`[\w -]*key(?: V1)?`)},
	{"PEM", "BEGIN ", armored(`[A-Z0-9 ]*(?:PRIVATE|SECRET) KEY`)},
	{"age", "AGE-SECRET-KEY-", following(`(?:PQ-)?1[02-9AC-HJ-NP-Z]{58}`)},
	{"PuTTY", "Private-Lines: ", following(`\d+` + armorFiller + base64Digit + `{32}`)},
	{"WireGuard", "PrivateKey", following(` *= *` + base64Digit + `{43}=`)},
	{"DNSSEC", "Private-key-format: v1", following(`(?s).*\nPrivate(?:Key|Exponent): ` + base64Digit + `{32}`)},
	{"XML", "<RSAKeyValue>", following(`(?s).*<(?:P|D)>\s*` + base64Digit + `{32}`)},
	{"GnuPG", "private-key", following(space + `*\((?:3:)?(?:rsa|dsa|ecc|elg)[^\x00%]*\((?:1:[npq]\d+:|[npq]` + space + `+#[0-9A-F]{16})`)},
	{"JSON Web Key", `"kty"`, following(`[^{}]*"[dk]"\s*:\s*"[\w-]{22}`)},
	{"JSON Web Key", `"d"`, following(`\s*:\s*"[\w-]{22}[^{}]*"kty"`)},
}

func following(pattern string) *lazy.Regexp { return lazy.MustCompile(`\A` + pattern) }

func armored(label string) *lazy.Regexp {
	return following(label + ` ?-{4,5}` + armorFiller + base64Digit + `{32}`)
}

func textKey(data []byte) string {
	for _, format := range textFormats {
		for _, rest, found := bytes.Cut(data, []byte(format.marker)); found; _, rest, found = bytes.Cut(rest, []byte(format.marker)) {
			near := rest[:min(window, len(rest))]
			// Stopping at the next marker keeps the time linear.
			near, _, _ = bytes.Cut(near, []byte(format.marker))
			if format.rest.Match(near) {
				return format.kind
			}
		}
	}
	return ""
}

// encodedStarts are "-----BEGIN" and "untrusted comment:" in base64, as in the settings of a cluster or a CI job.
var encodedStarts = []string{"LS0tLS1CRUdJTi", "dW50cnVzdGVkIGNvbW1lbnQ6"}

// decodings yields the texts that data holds as UTF-16 or in base64.
func decodings(data []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		if isUTF16(data) {
			yield(bytes.ReplaceAll(data[2:], []byte{0}, nil))
			return
		}
		if text := bytes.TrimPrefix(data, []byte("\ufeff")); len(text) > 0 && len(text) <= maxBinaryKey {
			if decoded, rest := decodeBase64(text); len(bytes.Trim(rest, "=\r\n")) == 0 && !yield(decoded) {
				return
			}
		}
		for _, start := range encodedStarts {
			for rest := data; ; {
				i := bytes.Index(rest, []byte(start))
				if i < 0 {
					break
				}
				var decoded []byte
				if decoded, rest = decodeBase64(rest[i:]); !yield(decoded) {
					return
				}
			}
		}
	}
}

// decodeBase64 decodes as much of text as is base64, over any line ends.
func decodeBase64(text []byte) (decoded, rest []byte) {
	end := bytes.IndexFunc(text, func(r rune) bool {
		return (r < 'A' || r > 'Z') && (r < 'a' || r > 'z') && (r < '0' || r > '9') && !strings.ContainsRune("+/\r\n", r)
	})
	if end < 0 {
		end = len(text)
	}
	decoded, _ = base64.RawStdEncoding.AppendDecode(nil, text[:end])
	return decoded, text[end:]
}
