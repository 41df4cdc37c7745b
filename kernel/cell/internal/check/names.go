package check

import (
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"rulelab/stdlib"
)

// mark is a letter that nobody types. Every generated name has it.
const mark = "ǃ"

var generated = regexp.MustCompile(mark + `\w*`)

// Plain removes what is generated from a name or a message.
func Plain(text string) string { return generated.ReplaceAllString(text, "") }

// declaredName is the name under which a variable is declared. One that shares its
// name with a package or a built-in function gets another, so that both stay in
// reach: the cell "fig := fig.Loss(run)" can be run a second time.
func declaredName(name string) string {
	_, builtin := types.Universe.Lookup(name).(*types.Builtin)
	if builtin || stdlib.Imported()[name] != "" {
		return name + mark
	}
	return name
}

// identifiers returns the names in the nodes that may refer to the session's
// declarations, and whether each is ever the left side of a selector.
func identifiers(nodes ...ast.Node) map[string]bool {
	names := map[string]bool{}
	var visit func(ast.Node) bool
	visit = func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.SelectorExpr:
			if x, ok := n.X.(*ast.Ident); ok {
				names[x.Name] = true
			}
			ast.Inspect(n.X, visit)
			return false
		case *ast.Ident:
			name := strings.TrimSuffix(n.Name, mark)
			if !names[name] {
				names[name] = false
			}
		}
		return true
	}
	for _, n := range nodes {
		ast.Inspect(n, visit)
	}
	return names
}

// redirect points at a variable the names that mean it, but found a package, a
// built-in function or nothing. It reports whether there were any.
func (r *round) redirect(root ast.Node) (changed bool) {
	undefined := map[token.Pos]bool{}
	for _, err := range r.errors {
		undefined[err.Pos] = undefined[err.Pos] || strings.HasPrefix(err.Msg, "undefined: ")
	}
	ast.PreorderStack(root, nil, func(n ast.Node, stack []ast.Node) bool {
		id, ok := n.(*ast.Ident)
		if !ok || declaredName(id.Name) == id.Name {
			return true
		}
		variable, parent := r.pkg.Scope().Lookup(declaredName(id.Name)), stack[len(stack)-1]
		if selector, ok := parent.(*ast.SelectorExpr); variable == nil || ok && selector.Sel == id {
			return true
		}
		if meansVariable(r.info.Uses[id], variable, id, parent) || undefined[id.Pos()] {
			id.Name, changed = variable.Name(), true
		}
		return true
	})
	return changed
}

func meansVariable(found, variable types.Object, id *ast.Ident, parent ast.Node) bool {
	switch found := found.(type) {
	case *types.PkgName:
		selector, ok := parent.(*ast.SelectorExpr)
		if !ok {
			return true
		}
		_, has := types.LookupSelection(variable.Type(), true, variable.Pkg(), selector.Sel.Name)
		return has || found.Imported().Scope().Lookup(selector.Sel.Name) == nil
	case *types.Builtin:
		call, ok := parent.(*ast.CallExpr)
		_, callable := variable.Type().Underlying().(*types.Signature)
		return !ok || call.Fun != id || callable
	}
	return false
}

// usesOf returns the session's names and the imports that a node mentions.
func (r *round) usesOf(node ast.Node) (names []string, imports map[string]string) {
	imports = map[string]string{}
	for n := range ast.Preorder(node) {
		id, _ := n.(*ast.Ident)
		switch obj := r.info.Uses[id].(type) {
		case nil:
		case *types.PkgName:
			imports[obj.Name()] = obj.Imported().Path()
		default:
			if obj.Parent() == r.pkg.Scope() {
				names = append(names, Plain(obj.Name()))
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names), imports
}
