package instrument

import (
	"debug/dwarf"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/annotation/ctoken"
	"github.com/rules-pnacl/pnacl/internal/ir"
)

// A pexe knows no structs. So in a file with secrets the survey finds the fields that matter to them, and the
// rewriting puts a tag on each, which clang repeats wherever the field is used. layout.go turns those into marks.

const fieldTagPrefix = "pnacl.field."

// A field is one declaration. In a template it may have several types.
type field struct {
	size        uint64 // the largest; 0 if it is not known
	isArray     bool
	isSecret    bool   // its own bytes are
	holdsSecret bool   // some of them are
	isBeside    bool   // others of its struct are
	pointee     []span // of a pointer, the secret fields that it leads to
}

// A fieldName identifies a field in the debug information of the rewritten file.
type fieldName struct {
	record, name string
	line         int
}

func nameOfField(member *ir.MD, line int) fieldName {
	return fieldName{member.Get(ir.FieldScope).Get(ir.FieldName).Text(), member.Get(ir.FieldName).Text(), line}
}

// recordAround is the brace of the struct, class or union in which token i may be the name of a field, or -1.
func (f *File) recordAround(i int) int {
	if f.tokens[i].Kind != ctoken.Word || !f.isAny(i+1, "; , [ = { ) __attribute__ __attribute") {
		return -1
	}
	brace := f.outsideParentheses(i)
	if brace != i && !f.isAny(f.parent[i]+1, "* &") {
		return -1
	} else if brace = f.parent[brace]; !f.isRecordBrace(brace) {
		return -1
	}
	return brace
}

func (f *File) isRecordBrace(brace int) bool {
	if f.at(brace) != "{" {
		return false
	}
	if _, isKnown := f.opensRecord[brace]; !isKnown {
		f.opensRecord[brace] = false
		for i := f.declarationStart(brace, "; }"); i < brace; i = f.partner[i] + 1 {
			f.opensRecord[brace] = f.opensRecord[brace] || f.isAny(i, "struct class union")
		}
	}
	return f.opensRecord[brace]
}

// outsideParentheses is the outermost parenthesis around token i, or i.
func (f *File) outsideParentheses(i int) int {
	for f.at(f.parent[i]) == "(" {
		i = f.parent[i]
	}
	return i
}

// numberFields gives each name that may be a field's a line of its own, as the survey does for braces.
func (f *File) numberFields() (edits []edit) {
	f.opensRecord = map[int]bool{}
	for i, t := range f.tokens {
		if f.recordAround(i) >= 0 && !slices.ContainsFunc(f.sites, func(s *site) bool { return s.first <= i && i <= s.last }) {
			edits = append(edits, numbered(i, t))
		}
	}
	return edits
}

// tokenOf is the name of a surveyed field, or -1.
func (f *File) tokenOf(member *ir.MD) int {
	if i := int(member.Uint(ir.FieldLine)) - firstBraceLine; isField(member) && i >= 0 && f.at(i) == member.Get(ir.FieldName).Text() {
		return i
	}
	return -1
}

func isField(node *ir.MD) bool {
	return node.Is(ir.DIDerivedType) && tagOf(node) == dwarf.TagMember && node.Uint(ir.FieldFlags)&(isStaticMember|isBitField) == 0
}

// surveyFields fills f.fields and f.secretFields.
func (f *File) surveyFields(m *ir.Module) {
	records, names := recordsOf(m), map[int]bool{}
	for _, record := range records {
		for _, member := range record.Get(ir.FieldElements).Members() {
			if i := f.tokenOf(member); i >= 0 {
				names[i] = true
			}
		}
	}
	marked := f.markedFields(slices.Sorted(maps.Keys(names)))
	l := newLayouts(func(member *ir.MD) bool { return marked[f.tokenOf(member)] })
	f.fields, f.secretFields = map[int]*field{}, map[fieldName]bool{}
	var note func(record *ir.MD, isBeside bool)
	note = func(record *ir.MD, isBeside bool) {
		for _, member := range record.Get(ir.FieldElements).Members() {
			t, i := member.Get(ir.FieldBaseType), f.tokenOf(member)
			if isNameless := tagOf(member) == dwarf.TagInheritance || isField(member) && member.Get(ir.FieldName).Text() == ""; isNameless && isBeside && len(l.secrets(t)) == 0 {
				note(bare(t), true)
			}
			if i < 0 {
				continue
			}
			if marked[i] {
				f.secretFields[nameOfField(member, f.position(f.tokens[i].At).Line)] = true
			}
			next := field{size: member.Uint(ir.FieldSize) / 8, isArray: isArray(t), holdsSecret: len(l.ofMember(member)) > 0, pointee: l.behind(t)}
			next.isSecret, next.isBeside = marked[i] && next.holdsSecret, isBeside
			if next.isArray && f.at(f.declarationEnd(i)+1) == "}" && bare(t).Get(ir.FieldElements).Ref(0).Uint(ir.FieldCount) == 1 {
				next.size = 0 // the old way to write a flexible array
			}
			f.addField(i, next)
		}
	}
	for _, record := range records {
		note(record, tagOf(record) != dwarf.TagUnionType && len(l.secrets(record)) > 0)
	}
	maps.DeleteFunc(f.fields, func(i int, d *field) bool {
		d.isBeside = d.isBeside && !d.holdsSecret
		return !d.isBeside && len(d.pointee) == 0 && f.markerFor(f.tokens[i].At).system && !d.isSecret
	})
}

func (f *File) addField(i int, next field) {
	known := f.fields[i]
	if known == nil {
		f.fields[i] = &next
		return
	}
	if known.size != 0 && (next.size == 0 || next.size > known.size) {
		known.size = next.size
	}
	if !slices.Equal(known.pointee, next.pointee) {
		known.pointee = nil
	}
	known.isArray, known.isSecret = known.isArray && next.isArray, known.isSecret && next.isSecret
	known.holdsSecret, known.isBeside = known.holdsSecret || next.holdsSecret, known.isBeside || next.isBeside
}

func isArray(t *ir.MD) bool {
	return tagOf(bare(t)) == dwarf.TagArrayType || strings.HasPrefix(nameOf(bare(t)), "std::") && strings.HasPrefix(bare(t).Get(ir.FieldName).Text(), "array<")
}

// markedFields picks the names to which a \secret() applies: all of its declaration if it precedes them, or else one.
func (f *File) markedFields(names []int) map[int]bool {
	marked := map[int]bool{}
	for _, s := range f.sites {
		if !s.isSecret() || f.at(f.parent[s.first]) != "{" {
			continue
		}
		end := f.declarationEnd(s.first)
		from, _ := slices.BinarySearch(names, f.declarationStart(s.first, ";"))
		to, _ := slices.BinarySearch(names, end)
		own := slices.DeleteFunc(slices.Clone(names[from:to]), func(i int) bool { return f.parent[f.outsideParentheses(i)] != f.parent[s.first] })
		if next, _ := slices.BinarySearch(own, s.first); next > 0 {
			if f.isAny(f.before(s), ", *") && next < len(own) {
				next++
			}
			own = own[next-1 : next]
		}
		for _, i := range own {
			marked[i] = true
		}
	}
	return marked
}

// recordsOf lists the structs, classes and unions that a module's debug information describes.
func recordsOf(m *ir.Module) (records []*ir.MD) {
	work := slices.Clone(m.NamedNodes("llvm.dbg.cu"))
	for _, g := range m.Globals {
		work = append(work, g.DebugNode())
		for v := range g.Instructions() {
			if v.Op == ir.OpDbgDeclare {
				work = append(work, v.Extra.MD[0])
			}
		}
	}
	seen := map[*ir.MD]bool{nil: true}
	for len(work) > 0 {
		node := work[len(work)-1]
		if work = work[:len(work)-1]; seen[node] {
			continue
		}
		isLambda := node.Is(ir.DICompositeType) && tagOf(node) == dwarf.TagClassType && node.Get(ir.FieldName).Text() == "" // its fields are captures
		if seen[node] = true; node.Is(ir.DICompositeType) && isRecord(node) && !isLambda {
			records = append(records, node)
		}
		for _, field := range node.Fields {
			work = append(work, field.Ref)
		}
	}
	return records
}

func (f *File) tagFields() (edits []edit) {
	for _, i := range slices.Sorted(maps.Keys(f.fields)) {
		at := f.tokens[i].After()
		edits = append(edits, edit{at, at, fmt.Sprintf(` [[clang::annotate("%s%d")]] `, fieldTagPrefix, i)})
	}
	return edits
}

func isFieldAnnotation(v *ir.Value) bool {
	return strings.HasPrefix(v.CalleeName(), "llvm.ptr.annotation.")
}

// fieldAt is the field whose address v is, by its tag, or nil.
func (f *File) fieldAt(v *ir.Value) *field {
	if !isFieldAnnotation(v) {
		return nil
	}
	digits, found := strings.CutPrefix(textOf(v.Args[2]), fieldTagPrefix)
	if i, err := strconv.Atoi(digits); found && err == nil {
		return f.fields[i]
	}
	return nil
}
