package abi

// The operations that hardening adds to a pexe after it has been verified.
const (
	// Opaque is i32(i32). It returns its argument, of which the code generator then knows nothing.
	Opaque = HardeningPrefix + "opaque"
	// PageRights is i32(ptr). It says what the page of an address allows, as nexe.PageRead and nexe.PageWrite.
	PageRights = HardeningPrefix + "page_rights"

	// Choose starts the names of T(i1, T, T), for T of 8, 16 or 32 bits. It becomes a select with the metadata
	// SecretChoice, which a later pass replaces.
	Choose       = HardeningPrefix + "choose."
	SecretChoice = "pnacl.secret"

	// SecretMarker and PublicMarker start the names of T(T), for integers, their vectors and pointers. Each returns its
	// argument, and tells the check of the machine code whether that is secret from here on.
	SecretMarker = HardeningPrefix + "secret."
	PublicMarker = HardeningPrefix + "public."

	// BeginSide is void(i1), and EndSide is void(). Between the two the processor mimics, unless the condition holds.
	// IsStandardMode is i1(), and false while it mimics.
	BeginSide      = HardeningPrefix + "begin_side"
	EndSide        = HardeningPrefix + "end_side"
	IsStandardMode = HardeningPrefix + "is_standard_mode"
)
