package bitcode

import (
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// The types that every crafted module starts with.
const (
	tI32 = iota
	tPtr
	tVoid
	tFunc
	tNext
)

// craft makes a module. Either function may be nil.
func craft(types, rest func(*stream)) []byte {
	s := &stream{byKey: map[string]int{}}
	s.enter(blockModule)
	s.add(modVersion, moduleVersion)
	s.block(blockTypes, func() {
		s.add(typeInteger, 32)
		s.add(typePointer, 0)
		s.add(typeVoid)
		s.add(typeFunction, 0, tVoid)
		if types != nil {
			types(s)
		}
	})
	if rest != nil {
		rest(s)
	}
	s.end()
	s.block(blockStrtab, func() { s.blob(onlyRecord, []byte("f"+strings.Repeat("g", 1<<15))) })
	return s.encode()
}

func (s *stream) add(code uint64, ops ...uint64) { s.record(code, 0, ops...) }

func (s *stream) block(id uint64, f func()) {
	s.enter(id)
	f()
	s.end()
}

func inBlock(id uint64, f func(*stream)) func(*stream) {
	return func(s *stream) { s.block(id, func() { f(s) }) }
}

func withTypes(f func(*stream)) []byte { return craft(f, nil) }

func withBlock(id uint64, f func(*stream)) []byte { return craft(nil, inBlock(id, f)) }

func withBody(f func(*stream)) []byte {
	return craft(nil, func(s *stream) {
		s.add(modFunction, 0, 1, tFunc, 0, 0, 0, 0, 0, 0)
		inBlock(blockFunction, f)(s)
	})
}

func only(code uint64, ops ...uint64) func(*stream) { return func(s *stream) { s.add(code, ops...) } }

func inFirstBlock(code uint64, ops ...uint64) []byte {
	return withBody(func(s *stream) {
		s.add(funcBlockCount, 1)
		s.add(code, ops...)
		s.add(funcRet)
	})
}

// withBits makes a file whose string table block holds raw bits.
func withBits(f func(*bitWriter)) []byte {
	w := &bitWriter{out: []byte(magic)}
	w.enterBlock(blockStrtab)
	f(w)
	w.endBlock()
	return w.out
}

func abbreviated(a abbrev, length uint64) []byte {
	return withBits(func(w *bitWriter) {
		w.defineAbbrev(a...)
		w.fixed(firstAbbrevID, 8)
		w.vbr(length, 6)
	})
}

// chain makes constants that each use the one before twice, or once.
func chain(n uint64, twice bool) []byte {
	return withBlock(blockConstants, func(s *stream) {
		s.add(constInteger, 2)
		for i := range n {
			s.add(constBinary, 0, i, i*bit(twice))
		}
	})
}

type hostileCase struct {
	name string
	data []byte
	want string
}

func hugeClaims() []hostileCase {
	const huge = 1 << 40
	one, array := abbrevOperand{encLiteral, 1}, abbrevOperand{encoding: encArray}
	return []hostileCase{
		{"block length", []byte(magic + "\x21\x0c\x00\x00\xff\xff\xff\xff\x00\x00\x00\x00"), "truncated"},
		{"operand count", withBits(func(w *bitWriter) { w.fixed(idUnabbreviated, 8); w.vbr(1, 6); w.vbr(huge, 6) }), "claims more"},
		{"array length", abbreviated(abbrev{one, array, {encFixed, 1}}, huge), "claims more"},
		{"array of nothing", abbreviated(abbrev{one, array, {encFixed, 0}}, huge), "no width"},
		{"blob length", abbreviated(abbrev{one, {encoding: encBlob}}, huge), "claims more"},
		{"abbreviation length", withBits(func(w *bitWriter) { w.fixed(idDefineAbbrev, 8); w.vbr(huge, 5) }), "operands"},
		{"free operands", abbreviated(slices.Repeat(abbrev{one}, 60), 0), "stands for 59 operands"},
		{"type count", withTypes(only(typeCount, huge)), "claims 1099511627776 types"},
		{"integer width", withTypes(only(typeInteger, 1<<23)), "outside the limits"},
		{"vector length", withTypes(only(typeVector, huge, tI32)), "outside the limits"},
		{"block count", withBody(only(funcBlockCount, huge)), "claims 1099511627776 blocks"},
		{"value id", inFirstBlock(funcPhi, tI32, encodeSigned(-huge), 0), "does not exist"},
		{"metadata id", withBlock(blockMetadata, only(mdNode, huge)), "does not exist"},
		{"string count", withBlock(blockMetadata, only(mdStrings, huge, 0)), "claims 1099511627776 strings"},
		{"clause count", inFirstBlock(funcLandingPad, tI32, 0, huge), "too short"},
		{"name length", craft(nil, only(modFunction, 0, huge, tFunc, 0, 1, 0, 0, 0, 0)), "outside the string table"},
		{"parameter index", withBlock(blockAttrGroups, only(attrGroupEntry, 1, 1<<31, 0, 68)), "parameter 2147483648"},
		{"range count", withBlock(blockAttrGroups, only(attrGroupEntry, 1, 0, 8, 94, huge, 64)), "too short"},
		{"asm length", withBlock(blockConstants, func(s *stream) { s.add(constSetType, tPtr); s.add(constAsm, tFunc, 0, huge) }), "too short"},
		{"string length", craft(only(typeArray, huge, tI32), inBlock(blockConstants, func(s *stream) {
			s.add(constSetType, tNext)
			s.add(constData, 1, 2)
		})), "does not fit"},
	}
}

func expansions() []hostileCase {
	return []hostileCase{
		{"deep types", withTypes(func(s *stream) {
			s.add(typeArray, 1, tI32)
			for i := range uint64(5000) {
				s.add(typeArray, 1, tNext+i)
			}
		}), "types nest more than"},
		{"doubling types", withTypes(func(s *stream) {
			s.add(typeStruct, 0)
			for i := range uint64(100) {
				s.add(typeStruct, 0, tNext+i, tNext+i)
			}
		}), "a type has more than"},
		{"deep constants", chain(5000, false), "nest more than"},
		{"doubling constants", chain(100, true), "a constant has more than"},
		{"constant cycle", withBlock(blockConstants, only(constBinary, 0, 0, 0)), "form a cycle"},
		{"alias cycle", craft(nil, only(modAlias, 0, 1, tI32, 0, 0, 0)), "form a cycle"},
		{"wide zeros", craft(only(typeInteger, maxIntegerBits), inBlock(blockConstants, func(s *stream) {
			s.add(constSetType, tNext)
			for range 20000 {
				s.add(constNull)
			}
		})), "expands"},
		{"one long name", craft(nil, func(s *stream) {
			for range 5000 {
				s.record(modFunction, 1<<9-1, 0, 1<<15, tFunc, 0, 1, 0, 0, 0, 0)
			}
		}), "expands"},
		{"one far parameter", craft(nil, func(s *stream) {
			inBlock(blockAttrGroups, only(attrGroupEntry, 1, maxParams, 0, 68))(s)
			s.block(blockAttrLists, func() {
				for range 5000 {
					s.add(attrListEntry, 1)
				}
			})
		}), "expands"},
		{"many parameters", craft(only(typeFunction, append([]uint64{0, tVoid}, make([]uint64, 10000)...)...), func(s *stream) {
			for range 1000 {
				s.add(modFunction, 0, 1, tNext, 0, 0, 0, 0, 0, 0)
			}
			for range 1000 {
				s.block(blockFunction, func() { s.add(funcBlockCount, 1); s.add(funcRet) })
			}
		}), "expands"},
	}
}

// underMemoryCap reports whether this is the process that should run the test. The other one waits for it.
func underMemoryCap(t *testing.T) bool {
	const variable, limit = "BITCODE_TEST_CAPPED", 512 << 20
	if os.Getenv(variable) == "" {
		cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$", "-test.v", "-test.timeout=5m")
		cmd.Env = append(os.Environ(), variable+"=1", "GOMAXPROCS=2")
		if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "--- PASS: "+t.Name()) {
			t.Errorf("under the memory cap: %v\n%s", err, out)
		}
		return false
	}
	if err := syscall.Setrlimit(syscall.RLIMIT_DATA, &syscall.Rlimit{Cur: limit, Max: limit}); err != nil {
		t.Fatal(err)
	}
	debug.SetMaxStack(4 << 20)
	return true
}

func requireRefused(t *testing.T, cases []hostileCase, maxBytes uint64) {
	t.Helper()
	for _, c := range cases {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := Read(c.data)
		runtime.ReadMemStats(&after)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got the error %v, want one with %q", c.name, err, c.want)
		}
		if used := after.TotalAlloc - before.TotalAlloc; used > maxBytes {
			t.Errorf("%s: a file of %d bytes took %d bytes of memory", c.name, len(c.data), used)
		}
	}
}

func TestSmallFilesWithHugeClaims(t *testing.T) {
	if underMemoryCap(t) {
		requireRefused(t, hugeClaims(), 1<<20)
		requireRefused(t, expansions(), 48<<20)
	}
}

func TestLongMetadataChainNeedsNoRecursion(t *testing.T) {
	if !underMemoryCap(t) {
		return
	}
	const length = 200_000
	m, err := Read(withBlock(blockMetadata, func(s *stream) {
		for i := range uint64(length) {
			s.add(mdNode, (i+2)%(length+1))
		}
		s.text(mdName, "chain")
		s.add(mdNamedNode, 0)
	}))
	if err != nil {
		t.Fatal(err)
	}
	data, err := Write(m)
	if err == nil {
		m, err = Read(data)
	}
	if err != nil {
		t.Fatal(err)
	}
	n := 0
	for md := m.NamedNodes("chain")[0]; md != nil; md = md.Ref(0) {
		n++
	}
	if n != length {
		t.Errorf("the chain has %d nodes, want %d", n, length)
	}
}

func TestUnknownThingsAreNamed(t *testing.T) {
	other := &stream{byKey: map[string]int{}}
	other.block(blockIdentification, func() { other.text(identProducer, "LLVM14.0.6") })
	requireRefused(t, []hostileCase{
		{"module", craft(nil, only(99)), "unknown record 99 in the module block"},
		{"type", withTypes(only(99)), "unknown record 99 in the type block"},
		{"constant", withBlock(blockConstants, only(99)), "unknown record 99 in the constants block"},
		{"metadata", withBlock(blockMetadata, only(99)), "unknown record 99 in the metadata block"},
		{"instruction", inFirstBlock(99), "in function f: unknown record 99 in the function block"},
		{"block", withBlock(19, only(1)), "unknown block 19 in the module block"},
		{"attribute", withBlock(blockAttrGroups, only(attrGroupEntry, 1, 0, 0, 106)), "unknown attribute 106"},
		{"extra operand", inFirstBlock(funcFence, 6, 1, 7), "record 36 in the function block is too long"},
		{"extra field", withBlock(blockMetadata, only(24, 0, 0, 0, 0)), "is not a DINamespace as LLVM 22 writes it"},
		{"funclet", inFirstBlock(51), "unsupported record CLEANUPPAD (51)"},
		{"other LLVM", other.encode(), `the bitcode is from LLVM "14.0.6"`},
	}, 1<<20)
}
