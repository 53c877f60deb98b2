package abi

import (
	"errors"
	"fmt"
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// debugKinds are the nodes of debug information for C and C++.
var debugKinds = []ir.MDKind{
	ir.DILocation, ir.DISubrange, ir.DIEnumerator, ir.DIBasicType, ir.DIFile, ir.DIDerivedType, ir.DICompositeType,
	ir.DISubroutineType, ir.DICompileUnit, ir.DISubprogram, ir.DILexicalBlock, ir.DILexicalBlockFile, ir.DINamespace,
	ir.DITemplateType, ir.DITemplateValue, ir.DIGlobalVariable, ir.DILocalVariable, ir.DIExpression, ir.DIImportedEntity,
	ir.DIModule, ir.DIMacro, ir.DIMacroFile, ir.DIGlobalExpression, ir.DILabel,
}

func verifyMetadata(m *ir.Module) (err error) {
	for _, named := range m.Named {
		switch {
		case named.Name == "llvm.module.flags":
			if slices.ContainsFunc(named.Nodes, func(flag *ir.MD) bool { return !IsModuleFlag(flag) }) {
				return errors.New("the only module flags are the versions of DWARF and of the debug information")
			}
		case named.Name == SecretMetadata:
			if len(named.Nodes) != 1 || !slices.Contains(SecretModes, SecretMode(m)) {
				return errors.New("!" + SecretMetadata + " is not one of warn, error and linearize")
			}
		case named.Name == AnnotationMetadata:
			if slices.ContainsFunc(named.Nodes, func(node *ir.MD) bool { return node.Ref(0).Text() == "" || len(node.Fields) != 1 }) {
				return errors.New("a member of !" + AnnotationMetadata + " is not one string")
			}
		case named.Name == CoverageMetadata && VersionOf(m) > 1:
			if err := verifyCoverage(named.Nodes); err != nil {
				return err
			}
		case named.Name == ComponentMetadata && VersionOf(m) > 1:
			if err := verifyComponents(named.Nodes); err != nil {
				return err
			}
		case named.Name != VersionMetadata && named.Name != InterfaceMetadata && named.Name != "llvm.dbg.cu":
			return fmt.Errorf("the named metadata %.200q is not allowed", named.Name)
		}
	}
	for _, g := range m.Globals {
		if slices.ContainsFunc(g.Meta, func(a ir.Attachment) bool { return a.Kind != "dbg" }) {
			return fmt.Errorf("in %.200q: the only attachment of a global is !dbg", g.Name)
		}
	}
	EachMetadata(m, func(md *ir.MD) {
		switch {
		case md.Kind == ir.MDValue && (md.Value == nil || md.Value.Op != ir.OpConst):
			err = errors.New("the only values in metadata are numbers")
		case md.Kind > ir.MDTuple && !slices.Contains(debugKinds, md.Kind):
			err = fmt.Errorf("metadata of kind %d is not allowed", md.Kind)
		}
	})
	return err
}

// EachMetadata visits once each node that m reaches, before it follows the node's fields.
func EachMetadata(m *ir.Module, visit func(*ir.MD)) {
	seen := map[*ir.MD]bool{}
	var work []*ir.MD
	add := func(nodes ...*ir.MD) {
		for _, md := range nodes {
			if md != nil && !seen[md] {
				seen[md], work = true, append(work, md)
			}
		}
	}
	for _, named := range m.Named {
		add(named.Nodes...)
	}
	for _, g := range m.Globals {
		for _, a := range g.Meta {
			add(a.MD)
		}
		for v := range g.Instructions() {
			if v.Loc != nil {
				add(v.Loc.Scope, v.Loc.InlinedAt)
			}
			if v.Extra != nil {
				add(v.Extra.MD...)
			}
		}
	}
	for len(work) > 0 {
		md := work[len(work)-1]
		work = work[:len(work)-1]
		visit(md)
		for _, field := range md.Fields {
			add(field.Ref)
		}
	}
}

// IsModuleFlag reports whether a node may be in !llvm.module.flags.
func IsModuleFlag(flag *ir.MD) bool {
	_, hasBehaviour := flag.Ref(0).Number()
	_, hasValue := flag.Ref(2).Number()
	name := flag.Ref(1).Text()
	return hasBehaviour && hasValue && len(flag.Fields) == 3 && (name == "Dwarf Version" || name == "Debug Info Version")
}

// AreBranchWeights reports whether md, which may be nil, can be v's !prof.
func AreBranchWeights(v *ir.Value, md *ir.MD) bool {
	ways := len(v.Targets)
	if v.Op == ir.OpSelect {
		ways = 2
	} else if v.Op != ir.OpBr && v.Op != ir.OpSwitch {
		return false
	}
	if md.Ref(0).Text() != "branch_weights" || md.Kind != ir.MDTuple || len(md.Fields) != 1+ways || ways < 2 {
		return false
	}
	return !slices.ContainsFunc(md.Fields[1:], func(weight ir.MDField) bool {
		_, ok := weight.Ref.Number()
		return !ok || weight.Ref.Value.Type != ir.I32
	})
}

// IsDebugOperand reports whether a debug record may give v as a location. Poison says that there is none.
func IsDebugOperand(v *ir.Value) bool {
	return IsValueType(v.Type) && (v.IsLocal() || isLiteral(v) || v.Op == ir.OpPoison)
}

func verifyDebugRecord(v *ir.Value) error {
	switch {
	case v.Op == ir.OpDbgAssign:
		return errNotListed
	case v.Loc == nil || len(v.Meta) > 0 || v.Flags&^ir.ArgList != 0:
		return errors.New("a debug record has a source location, and no attachment")
	case slices.ContainsFunc(v.Args, func(a *ir.Value) bool { return !IsDebugOperand(a) }):
		return errors.New("a debug record locates only instructions, parameters, literals and poison")
	}
	return nil
}
