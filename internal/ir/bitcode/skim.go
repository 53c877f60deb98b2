package bitcode

// MayHoldAsm reports whether a module that clang wrote may hold assembly, inside a function or outside. It skips
// nearly all of the file: clang marks each asm expression with !srcloc, and a module lists the kinds of mark it has.
// It is true for a file that it cannot read.
func MayHoldAsm(data []byte) bool {
	found, err := findAsm(data)
	return found || err != nil
}

func findAsm(data []byte) (found bool, err error) {
	if !Is(data) {
		return false, notBitcode(data)
	}
	defer catch(&err)
	d := openModule(data)
	d.enter()
	for e := d.next(); e != atEnd; e = d.next() {
		switch {
		case e != atBlock:
			found = found || d.code == modAsm
		case d.code == blockInfo:
			d.readBlockInfo()
		case d.code == blockMetadataKinds:
			d.eachRecord(func() { found = found || d.text(1) == "srcloc" })
		default:
			d.skip()
		}
	}
	d.release()
	return found, nil
}
