package bitcode

import "fmt"

// The numbers in this file are fixed by LLVM's file format.

const (
	magic           = "BC\xc0\xde"
	topLevelIDWidth = 2
	moduleVersion   = 2 // relative value ids, and names in a string table
	llvmMajor       = "22"
)

const (
	blockInfo           = 0
	blockModule         = 8
	blockAttrLists      = 9
	blockAttrGroups     = 10
	blockConstants      = 11
	blockFunction       = 12
	blockIdentification = 13
	blockValueNames     = 14
	blockMetadata       = 15
	blockAttachments    = 16
	blockTypes          = 17
	blockUseLists       = 18
	blockThinSummary    = 20
	blockBundleTags     = 21
	blockMetadataKinds  = 22
	blockStrtab         = 23
	blockFullSummary    = 24
	blockSymtab         = 25
	blockSyncScopes     = 26
	blockLimit          = 27
	blockTopLevel       = 1<<64 - 1
)

var blockNames = map[uint64]string{
	blockInfo: "block info", blockModule: "module", blockAttrLists: "attribute list", blockAttrGroups: "attribute group",
	blockConstants: "constants", blockFunction: "function", blockIdentification: "identification",
	blockValueNames: "value name", blockMetadata: "metadata", blockAttachments: "metadata attachment", blockTypes: "type",
	blockBundleTags: "operand bundle tag", blockMetadataKinds: "metadata kind", blockStrtab: "string table",
	blockSyncScopes: "sync scope", blockTopLevel: "outermost",
}

func blockName(id uint64) string {
	if name, ok := blockNames[id]; ok {
		return name
	}
	return fmt.Sprint("number ", id)
}

const (
	blockInfoSetBlock   = 1
	blockInfoBlockName  = 2
	blockInfoRecordName = 3

	identProducer = 1
	identEpoch    = 2

	attrListEntry  = 2
	attrGroupEntry = 3

	nameOfValue = 1
	nameOfBlock = 2

	onlyRecord = 1 // of the string table, bundle tag and sync scope blocks
)

const (
	modVersion        = 1
	modTriple         = 2
	modDataLayout     = 3
	modAsm            = 4
	modSectionName    = 5
	modVariable       = 7
	modFunction       = 8
	modComdat         = 12
	modNamesOffset    = 13
	modAlias          = 14
	modSourceFilename = 16
	modHash           = 17
)

const (
	typeCount       = 1
	typeVoid        = 2
	typeFloat       = 3
	typeDouble      = 4
	typeLabel       = 5
	typeOpaque      = 6
	typeInteger     = 7
	typeHalf        = 10
	typeArray       = 11
	typeVector      = 12
	typeFP128       = 14
	typeMetadata    = 16
	typeStruct      = 18
	typeStructName  = 19
	typeNamedStruct = 20
	typeFunction    = 21
	typeToken       = 22
	typePointer     = 25
)

const (
	constSetType      = 1
	constNull         = 2
	constUndef        = 3
	constInteger      = 4
	constWideInteger  = 5
	constFloat        = 6
	constAggregate    = 7
	constString       = 8
	constCString      = 9
	constBinary       = 10
	constCast         = 11
	constBlockAddress = 21
	constData         = 22
	constPoison       = 26
	constAsm          = 30
	constGEPInRange   = 31
	constGEP          = 32
)

const (
	mdValue            = 2
	mdNode             = 3
	mdName             = 4
	mdDistinctNode     = 5
	mdKind             = 6
	mdNamedNode        = 10
	mdAttachment       = 11
	mdStrings          = 35
	mdGlobalAttachment = 36
	mdIndexOffset      = 38
	mdIndex            = 39
	mdArgList          = 46

	locationScope = 3 // the one reference that is never null, and so is not stored plus one
)

const (
	funcBlockCount        = 1
	funcBinary            = 2
	funcCast              = 3
	funcExtractElement    = 6
	funcInsertElement     = 7
	funcShuffleVector     = 8
	funcRet               = 10
	funcBr                = 11
	funcSwitch            = 12
	funcInvoke            = 13
	funcUnreachable       = 15
	funcPhi               = 16
	funcAlloca            = 19
	funcLoad              = 20
	funcVAArg             = 23
	funcExtractValue      = 26
	funcInsertValue       = 27
	funcCompare           = 28
	funcSelect            = 29
	funcIndirectBr        = 31
	funcSameLocation      = 33
	funcCall              = 34
	funcLocation          = 35
	funcFence             = 36
	funcResume            = 39
	funcAtomicLoad        = 41
	funcGEP               = 43
	funcStore             = 44
	funcAtomicStore       = 45
	funcCmpXchg           = 46
	funcLandingPad        = 47
	funcOperandBundle     = 55
	funcUnary             = 56
	funcFreeze            = 58
	funcAtomicRMW         = 59
	funcBlockAddressUsers = 60
	funcDebugValue        = 61
	funcDebugDeclare      = 62
	funcDebugAssign       = 63
	funcDebugSimpleValue  = 64
	funcDebugLabel        = 65
)

// The bits of a call's second operand, of an invoke's, and of an alloca's last.
const (
	maxCallConv = 1023

	callTail         = 1 << 0
	callMustTail     = 1 << 14
	callExplicitType = 1 << 15
	callNoTail       = 1 << 16
	callFastMath     = 1 << 17

	invokeExplicitType = 1 << 13

	allocaExplicitType = 1 << 6
	allocaAlignBits    = 0x71f

	bundleMetadata = 1 << 31 // precedes an operand of a bundle that is metadata
)

const (
	noSuchType = "the portable machine has no such type: compile the source with pnacl cc"
	noFunclets = "Windows and WebAssembly exceptions are not supported: compile without -fwasm-exceptions"
	olderLLVM  = "it comes from an older LLVM: compile the source again"
)

// refusedRecords names the records that LLVM defines and the IR has no place for.
var refusedRecords = map[[2]uint64][2]string{
	{blockModule, 11}:    {"GCNAME", "garbage collection strategies are not supported"},
	{blockModule, 18}:    {"IFUNC", "indirect functions are not supported: call through a function pointer"},
	{blockTypes, 8}:      {"POINTER", olderLLVM},
	{blockTypes, 13}:     {"X86_FP80", noSuchType},
	{blockTypes, 23}:     {"BFLOAT", noSuchType},
	{blockConstants, 27}: {"DSO_LOCAL_EQUIVALENT", "compile without -fexperimental-relative-c++-abi-vtables"},
	{blockConstants, 29}: {"NO_CFI", "compile without -fsanitize=cfi and __builtin_function_start"},
	{blockFunction, 57}:  {"CALLBR", "asm goto is not supported: branch in C on a result of the asm"},
	{blockFunction, 66}:  {"DEBUG_RECORD_DECLARE_VALUE", "compile without -g"},
	{blockTypes, 15}:     {"PPC_FP128", noSuchType},
	{blockTypes, 24}:     {"X86_AMX", noSuchType},
	{blockTypes, 26}:     {"TARGET_TYPE", noSuchType},
	{blockConstants, 14}: {"CE_EXTRACTELT", "vector operations on addresses cannot be constants"},
	{blockConstants, 15}: {"CE_INSERTELT", "vector operations on addresses cannot be constants"},
	{blockConstants, 16}: {"CE_SHUFFLEVEC", "vector operations on addresses cannot be constants"},
	{blockConstants, 19}: {"CE_SHUFVEC_EX", "vector operations on addresses cannot be constants"},
	{blockConstants, 33}: {"PTRAUTH", "the portable machine has no pointer authentication"},
	{blockConstants, 34}: {"PTRAUTH2", "the portable machine has no pointer authentication"},
	{blockFunction, 48}:  {"CLEANUPRET", noFunclets},
	{blockFunction, 49}:  {"CATCHRET", noFunclets},
	{blockFunction, 50}:  {"CATCHPAD", noFunclets},
	{blockFunction, 51}:  {"CLEANUPPAD", noFunclets},
	{blockFunction, 52}:  {"CATCHSWITCH", noFunclets},
}

func (c *cursor) unknownRecord() {
	if refused, ok := refusedRecords[[2]uint64{c.block, c.code}]; ok {
		failf("unsupported record %s (%d) in the %s block: %s", refused[0], c.code, blockName(c.block), refused[1])
	}
	failf("unknown record %d in the %s block: the file is damaged, or is not from LLVM %s", c.code, blockName(c.block), llvmMajor)
}

func (c *cursor) unknownBlock() {
	failf("unknown block %d in the %s block: the file is damaged, or is not from LLVM %s", c.code, blockName(c.block), llvmMajor)
}

func (c *cursor) badRecord(format string, args ...any) {
	malformed("record %d in the %s block %s", c.code, blockName(c.block), fmt.Sprintf(format, args...))
}
