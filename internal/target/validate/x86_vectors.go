package validate

// These are the vector instructions of x86-64-v4 that code for our ABI can need. The comments leave out the names' leading v.

// withSSE adds the opcodes after 0F.
func (t *x86Table) withSSE() *x86Table {
	add := func(opcodes string, flags x86Flags, access x86Access) { t.add(opcodes, flags, access, x86Other) }
	for _, f := range []struct {
		vector, one string // the prefixes of ps and ss, or of pd and sd
		in          x86Flags
		size        x86Access
	}{{"", "f3", dwords, 4}, {"66", "f2", qwords, 8}} {
		add(f.vector+" 0f: 10 28", f.in, full) // movu, mova
		add(f.vector+" 0f: 11 29", f.in|stores, full)
		add(f.vector+" 0f: 13 17", f.in|lane|stores|inMemory, 8)  // movl, movh
		add(f.vector+" 0f: 14 15 54-59 5c-5f", f.in|packed, full) // unpck, and, andn, or, xor, add, mul, sub, min, div, max
		add(f.vector+" 0f: 51", f.in|spreads, full)               // sqrt
		add(f.vector+" 0f: c2", f.in|packed|compares|imm8, full)  // cmp
		add(f.vector+" 0f: c6", f.in|packed|imm8, full)           // shuf
		add(f.vector+" 0f: 2e 2f", f.in|lane, f.size)             // ucomi, comi
		add(f.vector+" 0f: 50", sse|vex|toReg|inRegister, full)   // movmsk

		add(f.one+" 0f: 10", f.in|scalar|threeWay|twoWayInMemory, f.size) // mov
		add(f.one+" 0f: 11", f.in|scalar|threeWay|twoWayInMemory|stores, f.size)
		add(f.one+" 0f: 51 58-5a 5c-5f", f.in|scalar|threeWay, f.size)   // sqrt, add, mul, cvt, sub, min, div, max
		add(f.one+" 0f: c2", f.in|scalar|threeWay|compares|imm8, f.size) // cmp
		add(f.one+" 0f: 2a", transfer|general|threeWay, operand)         // cvtsi2
		add(f.one+" 0f: 7b", evexAny|lane|general|threeWay, operand)     // cvtusi2
		add(f.one+" 0f: 2c", transfer|toReg, f.size)                     // cvtt2si
		add(f.one+" 0f: 78", evexAny|lane|toReg, f.size)                 // cvtt2usi
	}
	add("0f: 12 16", dwords|lane|threeWay, 8)             // movlps, movhlps, movhps, movlhps
	add("66 0f: 12 16", qwords|lane|threeWay|inMemory, 8) // movlpd, movhpd
	add("f3 0f: 12 16", dwords, full)                     // movsldup, movshdup
	add("f2 0f: 12", qwords, duplicated)                  // movddup
	add("66 0f: 7c 7d d0", sse|vex|threeWay, full)        // haddpd, hsubpd, addsubpd
	add("f2 0f: 7c 7d d0", sse|vex|threeWay, full)        // haddps, hsubps, addsubps
	add("0f: 77", vex|scalar|noModRM, full)               // zeroupper

	add("0f: 5a", dwords|spreads, half)       // cvtps2pd
	add("66 0f: 5a e6", qwords|spreads, full) // cvtpd2ps, cvttpd2dq
	add("0f: 5b", anyWidth|spreads, full)     // cvtdq2ps, cvtqq2ps
	add("f3 0f: 5b", dwords|spreads, full)    // cvttps2dq
	add("f3 0f: e6", dwords|spreads, half)    // cvtdq2pd
	add("f3 0f: 7a", evex|spreads, half)      // cvtudq2pd
	add("f3 0f: 7a e6", evexW|spreads, full)  // cvtuqq2pd, cvtqq2pd
	add("f2 0f: 7a", evexAny|spreads, full)   // cvtudq2ps, cvtuqq2ps
	add("0f: 78", evexAny|spreads, full)      // cvttps2udq, cvttpd2udq
	add("66 0f: 78 7a", evex|spreads, half)   // cvttps2uqq, cvttps2qq
	add("66 0f: 78 7a", evexW|spreads, full)  // cvttpd2uqq, cvttpd2qq

	add("66 0f: 6f", anyWidth, full) // movdqa
	add("66 0f: 7f", anyWidth|stores, full)
	add("f3 0f: 6f", anyWidth, full) // movdqu
	add("f3 0f: 7f", anyWidth|stores, full)
	add("f2 0f: 6f", evexAny, full) // movdqu8, movdqu16
	add("f2 0f: 7f", evexAny|stores, full)
	add("66 0f: 6e", transfer|general, operand) // movd, movq
	add("66 0f: 7e", transfer|general|stores, operand)
	add("f3 0f: 7e", qwords|lane, 8) // movq
	add("66 0f: d6", qwords|lane|stores, 8)
	add("66 0f: c4", dwords|lane|general|threeWay|imm8, 2)    // pinsrw
	add("66 0f: c5", dwords|lane|toReg|inRegister|imm8, full) // pextrw
	add("66 0f: d7", sse|vex|toReg|inRegister, full)          // pmovmskb

	// On bytes and words: punpck, pack, pmul, pmadd, padd, psub, pmin, pmax, pavg.
	add("66 0f: 60 61 63 67-69 d5 d8-da dc-de e0 e3-e5 e8-ea ec-ee f5 f8 f9 fc fd", dwords|threeWay, full)
	add("66 0f: f6", dwords|threeWay|unmasked, full)          // psadbw
	add("66 0f: 62 6a 6b fa fe", dwords|packed, full)         // punpckldq, punpckhdq, packssdw, psubd, paddd
	add("66 0f: 6c 6d d4 f4 fb", qwords|packed, full)         // punpcklqdq, punpckhqdq, paddq, pmuludq, psubq
	add("66 0f: db df eb ef", anyWidth|packed, full)          // pand, pandn, por, pxor
	add("66 0f: 64 65 74 75", dwords|threeWay|compares, full) // pcmpgt and pcmpeq, on bytes and words
	add("66 0f: 66 76", dwords|packed|compares, full)         // pcmpgtd, pcmpeqd
	add("66 0f: 70", dwords|spreads|imm8, full)               // pshufd
	add("f3 0f: 70", dwords|imm8, full)                       // pshufhw
	add("f2 0f: 70", dwords|imm8, full)                       // pshuflw

	add("66 0f: d1 d2 e1 e2 f1 f2", dwords|threeWay, 16) // psrl, psra and psll, on words and dwords
	add("66 0f: d3 f3", qwords|threeWay, 16)             // psrlq, psllq
	add("66 0f: e2", evexW|threeWay, 16)                 // psraq
	// The same by a constant, with psrldq and pslldq. EVEX adds pror and prol, and operands in memory.
	add("66 0f: 71/246 72/246 73/2367", sse|vex|threeWay|inRegister|imm8, full)
	add("66 0f: 71/246", evex|threeWay|imm8, full)
	add("66 0f: 72/01246", evex|packed|imm8, full)
	add("66 0f: 72/014 73/26", evexW|packed|imm8, full)
	add("66 0f: 73/37", evex|threeWay|unmasked|imm8, full)
	return t
}

// withSSE4 adds the opcodes after 0F 38 and 0F 3A.
func (t *x86Table) withSSE4() *x86Table {
	add := func(opcodes string, flags x86Flags, access x86Access) {
		t.add("66 0f38: "+opcodes, flags, access, x86Other)
	}
	add("00 04 0b 38 3a 3c 3e", dwords|threeWay, full) // pshufb, pmaddubsw, pmulhrsw; pmin and pmax on bytes and words
	add("01-03 05-0a", sse|vex|threeWay, full)         // phadd, phsub, psign
	add("39 3b 3d 3f 40", anyWidth|packed, full)       // pmin, pmax and pmull, on dwords and qwords
	add("28", qwords|packed, full)                     // pmuldq
	add("2b", dwords|packed, full)                     // packusdw
	add("29 37", qwords|packed|compares, full)         // pcmpeqq, pcmpgtq
	add("1c 1d", dwords, full)                         // pabsb, pabsw
	add("1e", dwords|spreads, full)                    // pabsd
	add("1f", evexW|spreads, full)                     // pabsq
	add("44", evexAny|spreads, full)                   // plzcnt
	add("41", sse|vex|scalar, full)                    // phminposuw
	add("17", sse|vex, full)                           // ptest
	add("0e 0f", vex, full)                            // testps, testpd
	add("10 14 15", sse, full)                         // pblendvb, blendvps, blendvpd
	add("64 65", evexAny|packed, full)                 // pblendm and blendm, on dwords and qwords
	add("66", evexAny|threeWay, full)                  // pblendmb, pblendmw
	add("20 23 25 30 33 35", dwords, half)             // pmovsx, pmovzx
	add("21 24 31 34", dwords, quarter)
	add("22 32", dwords, eighth)
	add("45 47", vexAny|evexAny|packed, full)     // psrlv and psllv, on dwords and qwords
	add("46", vex|evexAny|packed, full)           // psravd, psravq
	add("10-12", evexW|threeWay, full)            // psrlvw, psravw, psllvw
	add("14 15", evexAny|packed, full)            // prorv, prolv
	add("0c", vex|evex|packed, full)              // permilps
	add("0d", vex|evexW|packed, full)             // permilpd
	add("16 36", vex|evexAny|packed|not128, full) // permps, permpd, permd, permq
	add("76 77 7e 7f", evexAny|packed, full)      // permi2 and permt2, on dwords and qwords
	add("75 7d 8d", evexW|threeWay, full)         // permi2w, permt2w, permw
	add("88-8b", evexAny|inRegister, full)        // expand, compress

	add("78", vex|evex, 1) // the broadcasts
	add("79", vex|evex, 2)
	add("18 58", vex|evex, 4)
	add("59", vex|evexAny, 8)
	add("19", vex|evexAny|not128, 8)
	add("1a 5a", vex|evexAny|not128|inMemory, 16)
	add("1b 5b", evexAny|not128|not256|inMemory, 32)
	add("7a 7b", evex|general|inRegister, operand)
	add("7c", evexAny|general|inRegister, operand)

	t.add("f3 0f38: 10 13 15 20 23 25 30 33 35", evex|stores, half, x86Other) // pmovus, pmovs, pmov
	t.add("f3 0f38: 11 14 21 24 31 34", evex|stores, quarter, x86Other)
	t.add("f3 0f38: 12 22 32", evex|stores, eighth, x86Other)

	add = func(opcodes string, flags x86Flags, access x86Access) {
		t.add("66 0f3a: "+opcodes, flags|imm8, access, x86Other)
	}
	add("00 01", vexW|evexW|spreads|not128, full) // permq, permpd
	add("04", vex|evex|spreads, full)             // permilps
	add("05", vex|evexW|spreads, full)            // permilpd
	add("06 46", vex|threeWay|not128, full)       // perm2f128, perm2i128
	add("23 43", evexAny|packed|not128, full)     // shuff, shufi
	add("03 25", evexAny|packed, full)            // align, pternlog
	add("0f", dwords|threeWay, full)              // palignr
	add("0c-0e", sse|vex|threeWay, full)          // blendps, blendpd, pblendw
	add("02 4a-4c", vex|threeWay, full)           // pblendd, blendvps, blendvpd, pblendvb
	add("08", dwords|spreads, full)               // round and rndscale
	add("09", qwords|spreads, full)
	add("0a", dwords|scalar|threeWay, 4)
	add("0b", qwords|scalar|threeWay, 8)
	add("14", dwords|lane|general|stores, 1)      // pextrb
	add("15", dwords|lane|general|stores, 2)      // pextrw
	add("16", transfer|general|stores, operand)   // pextrd, pextrq
	add("17", dwords|lane|general|stores, 4)      // extractps
	add("20", dwords|lane|general|threeWay, 1)    // pinsrb
	add("21", dwords|lane|threeWay, 4)            // insertps
	add("22", transfer|general|threeWay, operand) // pinsrd, pinsrq
	add("18 38", vex|evexAny|threeWay|not128, 16) // insertf, inserti
	add("1a 3a", evexAny|threeWay|not128|not256, 32)
	add("19 39", vex|evexAny|stores|not128, 16) // extractf, extracti
	add("1b 3b", evexAny|stores|not128|not256, 32)
	return t
}

// withMasks adds the other instructions on AVX-512's mask registers.
func (t *x86Table) withMasks() *x86Table {
	add := func(opcodes string, flags x86Flags, access x86Access) { t.add(opcodes, flags, access, x86Other) }
	for _, f := range []struct {
		prefix string
		w      x86Flags
		size   x86Access
	}{{"66", vex, 1}, {"", vex, 2}, {"66", vexW, 4}, {"", vexW, 8}} {
		add(f.prefix+" 0f: 41 42 45-47 4a", f.w|masks|threeWay|not128, full) // kand, kandn, kor, kxnor, kxor, kadd
		add(f.prefix+" 0f: 44 98 99", f.w|masks|scalar, full)                // knot, kortest, ktest
		add(f.prefix+" 0f: 90", f.w|regMask|rmMask|scalar, f.size)           // kmov
		add(f.prefix+" 0f: 91", f.w|regMask|scalar|stores|inMemory, f.size)
	}
	for prefix, w := range map[string]x86Flags{"": vex, "66": vex, "f2": vexAny} {
		add(prefix+" 0f: 92", w|regMask|general|inRegister|scalar, operand) // kmov
		add(prefix+" 0f: 93", w|toReg|rmMask|inRegister|scalar, operand)
	}
	add("0f: 4b", vexAny|masks|threeWay|not128, full) // kunpck
	add("66 0f: 4b", vex|masks|threeWay|not128, full)
	add("66 0f3a: 30-33", vexAny|masks|scalar|imm8, full) // kshift

	add("66 0f3a: 1e 1f", evexAny|packed|regMask|imm8, full) // pcmpu, pcmp
	add("66 0f3a: 3e 3f", evexAny|threeWay|regMask|imm8, full)
	add("66 0f3a: 66", evexAny|spreads|regMask|imm8, full) // fpclass
	add("66 0f3a: 67", evexAny|scalar|regMask|imm8, operand)
	for _, prefix := range []string{"66", "f3"} { // ptestm, ptestnm
		add(prefix+" 0f38: 26", evexAny|threeWay|regMask, full)
		add(prefix+" 0f38: 27", evexAny|packed|regMask, full)
	}
	add("f3 0f38: 28 38", evexAny|rmMask|inRegister|unmasked, full)  // pmovm2
	add("f3 0f38: 29 39", evexAny|regMask|inRegister|unmasked, full) // pmov2m
	add("f3 0f38: 2a", evexW|rmMask|inRegister|unmasked, full)       // pbroadcastmb2q
	add("f3 0f38: 3a", evex|rmMask|inRegister|unmasked, full)        // pbroadcastmw2d
	return t
}
