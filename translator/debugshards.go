package translator

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
	"github.com/rules-pnacl/pnacl/translator/internal/lower"
)

// A shard with debug information gets its own copy of as much of that as its code needs, as an object of a native build has.
//
// A debugger looks a name up in the compile unit of the code at hand first, so a source file's functions stay in one shard, with
// its variables. Only a large file of C is cut, and only if no other file has a function with the name of one of its static ones.

func unitOf(f *ir.Global) *ir.MD { return f.DebugNode().Get(ir.FieldUnit) }

// debugNames knows which names several compile units define.
type debugNames struct {
	owner     map[string]*ir.MD
	ambiguous map[string]bool
}

func newDebugNames(units []*ir.MD, functions []*ir.Global) debugNames {
	n := debugNames{map[string]*ir.MD{}, map[string]bool{}}
	note := func(md, unit *ir.MD) {
		name := md.Get(ir.FieldName).Text()
		n.ambiguous[name] = n.ambiguous[name] || n.owner[name] != nil && n.owner[name] != unit
		n.owner[name] = unit
	}
	for _, f := range functions {
		note(f.DebugNode(), unitOf(f))
	}
	for _, unit := range units {
		for _, global := range unit.Get(ir.FieldGlobals).Members() {
			if variable := global.Get(ir.FieldVar); variable.Get(ir.FieldScope).Subprogram() == nil {
				note(variable, unit)
			}
		}
	}
	return n
}

// needsItsUnit reports whether a function or a variable is static, and a search of the whole program might find another.
func (n debugNames) needsItsUnit(md *ir.MD) bool {
	const localToUnit = 4
	return (md.Uint(ir.FieldIsLocal) != 0 || md.Uint(ir.FieldSPFlags)&localToUnit != 0) && n.ambiguous[md.Get(ir.FieldName).Text()]
}

func isC(unit *ir.MD) bool {
	const c89, c, c99, c11, c17 = 0x01, 0x02, 0x0c, 0x1d, 0x2c
	return slices.Contains([]uint64{c89, c, c99, c11, c17}, unit.Uint(ir.FieldLanguage))
}

// splitDescribed makes the shards of the functions that have debug information. holder has the places of the variables.
func splitDescribed(m *ir.Module, functions []*ir.Global, holder *ir.Global, shardSize, threads int) []*ir.Module {
	units := m.NamedNodes("llvm.dbg.cu")
	names, byUnit := newDebugNames(units, functions), map[*ir.MD][]*ir.Global{}
	var order []*ir.MD
	for _, f := range functions {
		if byUnit[unitOf(f)] == nil {
			order = append(order, unitOf(f))
		}
		byUnit[unitOf(f)] = append(byUnit[unitOf(f)], f)
	}
	var groups [][]*ir.Global
	for _, unit := range order {
		own := byUnit[unit]
		if isC(unit) && instructions(own...) > 2*shardSize && !slices.ContainsFunc(own, func(f *ir.Global) bool { return names.needsItsUnit(f.DebugNode()) }) {
			groups = slices.AppendSeq(groups, slices.Chunk(own, 1))
		} else {
			groups = append(groups, own)
		}
	}
	shards := pack(m, groups, shardSize)
	if len(shards) == 0 {
		shards = append(shards, emptyShard(m))
	}

	copies := make([]*debugCopy, len(shards))
	lower.InParallel(threads, len(shards), func(i int) { copies[i] = copyDebugInfo(shards[i]) })
	v := &debugVariables{names: names, holder: holder, home: map[*ir.MD]*debugCopy{}, inCode: map[*ir.MD]bool{}, places: map[*ir.MD][]*ir.MD{}}
	for _, c := range slices.Backward(copies) {
		for unit := range c.hasCode {
			v.home[unit] = c
		}
		for subprogram := range c.subprograms {
			v.inCode[subprogram] = true
		}
	}
	for _, unit := range units {
		if v.home[unit] == nil {
			v.home[unit] = copies[0]
			copies[0].of(unit)
		}
	}
	for _, a := range holder.Meta {
		v.places[a.MD.Get(ir.FieldVar)] = append(v.places[a.MD.Get(ir.FieldVar)], a.MD)
	}
	lower.InParallel(threads, len(shards), func(i int) { v.completeUnits(shards[i], copies[i]) })
	return shards
}

// debugVariables says which shards describe each variable of static storage.
type debugVariables struct {
	names  debugNames
	holder *ir.Global
	home   map[*ir.MD]*debugCopy // by unit: the first shard with its code
	inCode map[*ir.MD]bool       // the subprograms that some shard's code refers to
	places map[*ir.MD][]*ir.MD   // by variable
}

func (v *debugVariables) belongs(variable, unit *ir.MD, c *debugCopy) bool {
	switch function := variable.Get(ir.FieldScope).Subprogram(); {
	case variable.Get(ir.FieldName) == nil: // a string literal, which no debugger shows, and which any edit may move
		return false
	case v.inCode[function]:
		return c.subprograms[function]
	case function == nil && v.names.needsItsUnit(variable):
		return true
	}
	return v.home[unit] == c
}

// completeUnits fills in the lists of the shard's compile units.
func (v *debugVariables) completeUnits(shard *ir.Module, c *debugCopy) {
	holder := ir.NewGlobal(ir.Variable, v.holder.Name, v.holder.Type)
	holder.Init, holder.Constant, holder.Linkage, holder.DSOLocal = v.holder.Init, true, ir.Internal, true
	var listed []*ir.MD
	placed := map[*ir.MD]bool{}
	for i := 0; i < len(c.units); i++ { // the list grows
		unit := c.units[i]
		own := c.of(unit)
		if c.hasCode[unit] || v.home[unit] == c {
			for _, list := range []ir.Field{ir.FieldEnums, ir.FieldRetainedTypes, ir.FieldImports, ir.FieldMacros} {
				own.Set(list, c.of(unit.Get(list)))
			}
		}
		var globals []*ir.MD
		for _, global := range unit.Get(ir.FieldGlobals).Members() {
			if variable := global.Get(ir.FieldVar); v.belongs(variable, unit, c) {
				if !placed[variable] { // it is listed once for each of its fragments
					placed[variable] = true
					for _, place := range v.places[variable] {
						holder.Meta = append(holder.Meta, ir.Attachment{Kind: "dbg", MD: c.of(place)})
					}
				}
				globals = append(globals, c.of(global))
			}
		}
		own.Set(ir.FieldGlobals, ir.Tuple(globals...))
		listed = append(listed, own)
	}
	shard.Add(holder)
	shard.SetDebugUnits(listed...)
}
