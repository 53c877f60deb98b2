package layers

import (
	"fmt"
	"go/ast"
	"path"
	"slices"
	"strings"
)

// A declaration is the part of a top-level name, or of one of a type's exported methods, that a user can see.
type declaration struct {
	name string
	part ast.Node
	file *ast.File
}

// declarationsOf lists a package's declarations by name, with a type's exported methods under the type.
func declarationsOf(files []*ast.File) map[string][]declaration {
	all := map[string][]declaration{}
	for _, file := range files {
		add := func(owner, name string, part ast.Node) {
			all[owner] = append(all[owner], declaration{name, part, file})
		}
		ast.Inspect(file, func(n ast.Node) bool {
			switch n := n.(type) {
			case *ast.FuncDecl:
				if n.Recv == nil {
					add(n.Name.Name, n.Name.Name, n.Type)
				} else if owner := firstName(n.Recv.List[0].Type); n.Name.IsExported() {
					add(owner, owner+"."+n.Name.Name, n.Type)
				}
			case *ast.TypeSpec:
				add(n.Name.Name, n.Name.Name, n.Type)
			case *ast.ValueSpec:
				for i, name := range n.Names {
					if n.Type != nil {
						add(name.Name, name.Name, n.Type)
					} else if len(n.Values) > 0 { // the value gives the type
						add(name.Name, name.Name, n.Values[min(i, len(n.Values)-1)])
					}
				}
			default:
				return true
			}
			return false
		})
	}
	return all
}

func firstName(e ast.Expr) string {
	for n := range ast.Preorder(e) {
		if id, ok := n.(*ast.Ident); ok {
			return id.Name
		}
	}
	return ""
}

// internalImport returns the path of the internal package that a file calls name, or "".
func internalImport(file *ast.File, name string) string {
	for _, spec := range file.Imports {
		imported, _ := pathOf(spec)
		if (spec.Name == nil && path.Base(imported) == name || spec.Name != nil && spec.Name.Name == name) && strings.Contains("/"+imported, "/internal/") {
			return imported
		}
	}
	return ""
}

// internalsInAPI finds the internal packages that exported names mention, also by way of a type that is not exported.
func internalsInAPI(files []*ast.File) (leaks []string) {
	declarations, seen := declarationsOf(files), map[string]bool{}
	var follow func(name string)
	var walk func(d declaration, part ast.Node)
	follow = func(name string) {
		if seen[name] {
			return
		}
		seen[name] = true
		for _, d := range declarations[name] {
			walk(d, d.part)
		}
	}
	walk = func(d declaration, part ast.Node) {
		ast.Inspect(part, func(n ast.Node) bool {
			switch n := n.(type) {
			case *ast.StructType:
				for _, field := range n.Fields.List {
					if len(field.Names) == 0 || slices.ContainsFunc(field.Names, (*ast.Ident).IsExported) {
						walk(d, field.Type)
					}
				}
			case *ast.Field: // a parameter, whose name means nothing
				walk(d, n.Type)
			case *ast.SelectorExpr:
				if imported := internalImport(d.file, firstName(n.X)); imported != "" {
					leaks = append(leaks, fmt.Sprintf("%s mentions %s.%s, which users cannot import", d.name, imported, n.Sel.Name))
				}
			case *ast.Ident:
				follow(n.Name)
			case *ast.BlockStmt:
			default:
				return true
			}
			return false
		})
	}
	for name := range declarations {
		if ast.IsExported(name) {
			follow(name)
		}
	}
	return leaks
}
