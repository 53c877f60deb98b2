package abi

import "github.com/rules-pnacl/pnacl/internal/ir"

// DebugThreadPointer starts the expression of a thread-local in a compile unit's list of globals, and stands for the thread pointer.
const DebugThreadPointer = ir.DWOpPushObjectAddress
