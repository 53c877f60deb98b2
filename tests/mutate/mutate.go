package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"regexp"
	"strings"
)

const refusal, condition = "refusal", "condition"

type mutant struct {
	at         token.Position
	kind, text string
}

var makesError = regexp.MustCompile(`^(errors\.New\(|fmt\.Errorf\(|require\(|err[A-Z]\w*$)`)

// mutate returns a file's text with a switch around each mutant, and adds those to the list. An error becomes nil,
// an operand of && becomes true, and an operand of || or the whole test of an if or a case becomes false.
func mutate(path string, mutants *[]mutant) string {
	source, files := must(os.ReadFile(path)), token.NewFileSet()
	before, after := map[int]string{}, map[int]string{}
	wrap := func(e ast.Expr, kind, opening string) {
		at, end := files.Position(e.Pos()), files.Position(e.End()).Offset
		*mutants = append(*mutants, mutant{at, kind, types.ExprString(e)})
		before[at.Offset] += fmt.Sprintf(opening, len(*mutants))
		after[end] += "))"
	}
	drop := func(e ast.Expr, from token.Token) {
		if chain, ok := ast.Unparen(e).(*ast.BinaryExpr); ok && chain.Op == from {
			return // its operands are dropped one by one
		}
		if from == token.LAND {
			wrap(e, condition, "(mutant == %d || (")
		} else {
			wrap(e, condition, "(mutant != %d && (")
		}
	}
	refuse := func(results []ast.Expr) {
		for _, e := range results {
			if makesError.MatchString(types.ExprString(e)) {
				wrap(e, refusal, "unlessMutant(%d, (")
			}
		}
	}
	ast.Inspect(must(parser.ParseFile(files, path, source, 0)), func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.ReturnStmt:
			refuse(n.Results)
		case *ast.AssignStmt:
			refuse(n.Rhs)
		case *ast.IfStmt:
			drop(n.Cond, token.LOR)
		case *ast.SwitchStmt:
			for _, clause := range n.Body.List {
				for _, test := range clause.(*ast.CaseClause).List {
					if n.Tag == nil {
						drop(test, token.LOR)
					}
				}
			}
		case *ast.BinaryExpr:
			if n.Op == token.LAND || n.Op == token.LOR {
				drop(n.X, n.Op)
				drop(n.Y, n.Op)
			}
		}
		return true
	})
	var text strings.Builder
	for i, c := range source {
		text.WriteString(after[i] + before[i])
		text.WriteByte(c)
	}
	return text.String()
}
