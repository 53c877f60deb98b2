package keyscan

import (
	"bytes"
	"encoding/asn1"
	"encoding/binary"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/base/lazy"
)

// maxBinaryKey is well above the size of any file of keys.
const maxBinaryKey = 1 << 20

// binaryKey recognizes the formats that have no label, and so count only as a whole file.
func binaryKey(data []byte) string {
	switch {
	case len(data) < 32 || len(data) > maxBinaryKey:
		return ""
	case bytes.HasPrefix(data, []byte("openssh-key-v1\x00")):
		return "OpenSSH"
	case isSecretKeyPacket(data):
		return "OpenPGP"
	case isJavaKeyStore(data):
		return "Java key store"
	case isPKCS12WithKey(data):
		return "PKCS #12"
	case isDERKey(data):
		return "DER"
	}
	return ""
}

// isSecretKeyPacket reads the start of an OpenPGP packet of type 5, in the old framing or the new.
func isSecretKeyPacket(data []byte) bool {
	var start, length int
	switch {
	case data[0] == 0x94 || data[0] == 0xc5 && data[1] < 192:
		start, length = 2, int(data[1])
	case data[0] == 0x95:
		start, length = 3, int(binary.BigEndian.Uint16(data[1:]))
	case data[0] == 0xc5 && data[1] < 224:
		start, length = 3, int(data[1]-192)<<8+int(data[2])+192
	default:
		return false
	}
	version, algorithm, end := data[start], data[start+5], start+length
	known := slices.Contains([]byte{1, 2, 3, 16, 17, 18, 19, 22, 25, 26, 27, 28}, algorithm)
	// A user id or a signature follows.
	return version >= 4 && version <= 6 && known && length >= 64 &&
		(end == len(data) || end < len(data) && slices.Contains([]byte{0xb4, 0xb5, 0xcd, 0x88, 0x89, 0xc2}, data[end]))
}

// Object identifiers, in DER and without their last numbers.
const (
	oidPKCS       = "\x2a\x86\x48\x86\xf7\x0d\x01"
	oidPKCS12Bags = "\x06\x0b" + oidPKCS + "\x0c\x0a\x01"
	oidSun        = "\x2b\x06\x01\x04\x01\x2a\x02"
)

// isJavaKeyStore looks for the algorithms that protect a key: a store may hold only certificates.
func isJavaKeyStore(data []byte) bool {
	return bytes.HasPrefix(data, []byte("\xfe\xed\xfe\xed")) && bytes.Contains(data, []byte(oidSun+"\x11\x01\x01")) ||
		bytes.HasPrefix(data, []byte("\xce\xce\xce\xce")) && bytes.Contains(data, []byte(oidSun+"\x13\x01"))
}

// isPKCS12WithKey looks for version 3, and a bag of a plain or an encrypted key.
func isPKCS12WithKey(data []byte) bool {
	return data[0] == 0x30 && bytes.Contains(data[:10], []byte("\x02\x01\x03\x30")) &&
		(bytes.Contains(data, []byte(oidPKCS12Bags+"\x01")) || bytes.Contains(data, []byte(oidPKCS12Bags+"\x02")))
}

// derKeyShapes matches the fields of a key. v is a version, i another integer, a an algorithm, e one that
// encrypts with a password, o a string of bytes, and x an optional field.
// In order: PKCS #8, plain and encrypted; an elliptic curve's; RSA's and DSA's.
var derKeyShapes = lazy.MustCompile(`^(vaox*|eo|vox+|vi{5}|vi{8}a?)$`)

func isDERKey(data []byte) bool {
	var fields []asn1.RawValue
	if _, err := asn1.Unmarshal(data, &fields); err != nil {
		return false
	}
	var shape []byte
	for i, f := range fields {
		letter := byte('?')
		switch {
		case f.Class == asn1.ClassContextSpecific:
			letter = 'x'
		case f.Tag == asn1.TagInteger && i == 0 && len(f.Bytes) == 1 && f.Bytes[0] <= 1:
			letter = 'v'
		case f.Tag == asn1.TagInteger:
			letter = 'i'
		case f.Tag == asn1.TagOctetString:
			letter = 'o'
		case f.Tag == asn1.TagSequence && i == 0 && len(f.Bytes) > 2 &&
			(bytes.HasPrefix(f.Bytes[2:], []byte(oidPKCS+"\x05")) || bytes.HasPrefix(f.Bytes[2:], []byte(oidPKCS+"\x0c"))):
			letter = 'e'
		case f.Tag == asn1.TagSequence:
			letter = 'a'
		}
		shape = append(shape, letter)
	}
	return derKeyShapes.Match(shape)
}
