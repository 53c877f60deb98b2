package dwarf

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rules-pnacl/pnacl/internal/annotation"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

// A Site is the place of a capture or a point. Its text ends with the places of its operands.
type Site struct {
	Address uint64
	Words   []string
}

func (t *Tracker) addSites(target *isa.Target, sites []Site) error {
	for _, s := range sites {
		if err := t.addSite(target, s.Address, s.Words); err != nil {
			return err
		}
	}
	for _, a := range t.list {
		slices.SortStableFunc(a.Points, func(p, q annotation.Point) int { return cmp.Compare(p.Address, q.Address) })
		for _, v := range a.Variables {
			// Of several captures at one address, the last is the current one.
			slices.Reverse(v.Locations)
			slices.SortStableFunc(v.Locations, func(l, m annotation.Location) int { return cmp.Compare(l.Address, m.Address) })
			v.Locations = slices.CompactFunc(v.Locations, func(l, m annotation.Location) bool { return l.Address == m.Address })
		}
	}
	return nil
}

func (t *Tracker) addSite(target *isa.Target, address uint64, words []string) error {
	if len(words) < 4 {
		return fmt.Errorf("the assembler recorded %q", words)
	}
	id, _ := strconv.ParseUint(words[1], 10, 64)
	index, _ := strconv.ParseUint(words[2], 10, 32)
	l := annotation.Location{Address: address, InMemory: words[0] == "m"}
	for _, operand := range words[3:] {
		if number, isConstant := strings.CutPrefix(operand, "="); isConstant {
			l.Constant, _ = strconv.ParseUint(number, 10, 64)
		} else if index, err := strconv.Atoi(operand); err == nil && target.IsWasm() {
			l.Registers, l.InLocals = append(l.Registers, index), true
		} else if register := target.Registers.Number(operand); register >= 0 {
			l.Registers = append(l.Registers, register)
		} else {
			return fmt.Errorf("the register %s is not known", operand)
		}
	}
	switch a := t.byID[id]; {
	case a == nil || words[0] != "p" && index >= uint64(len(a.Variables)):
		return errors.New("the code names an annotation or a variable that the pexe does not describe")
	case words[0] == "p":
		a.Points = append(a.Points, annotation.Point{Kind: abi.Point(index), Location: l})
	default:
		a.Variables[index].Locations = append(a.Variables[index].Locations, l)
	}
	return nil
}
