package check

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"strconv"

	"rulelab/kernel/cell/internal/source"
)

// A Definition is a variable that the cell defines.
type Definition struct {
	*Variable
	// Replaces is the variable that had the name before. It is the same one if the type is the same.
	Replaces *Variable
	// Fresh then receives the value, and gives its place in memory to the variable.
	Fresh *Variable
	// Leading reports that the variable is declared before the first statement, and so exists from the start.
	Leading bool

	pos token.Pos
}

// A hoister turns the definitions among a cell's statements into assignments to variables of the package.
type hoister struct {
	*Cell
	numbers map[types.Object]int // of each object's definition
	out     []ast.Stmt
}

// hoist ends the first pass.
func (c *Cell) hoist() *source.Error {
	h := &hoister{Cell: c, numbers: map[types.Object]int{}}
	c.checkDropped()
	for _, group := range c.leading {
		h.declareLeading(group)
	}
	for _, initializer := range c.last.info.InitOrder {
		h.assign(initializer.Lhs, nil, initializer.Rhs)
	}
	h.out = append(h.out, c.starts...)
	for _, stmt := range c.body {
		h.statement(stmt)
	}
	if err := h.rename(); err != nil {
		return err
	}
	c.body, c.leading, c.hoisted = h.out, nil, true
	clear(c.frozen)
	clear(c.broken)
	return nil
}

func (h *hoister) declareLeading(group *ast.GenDecl) {
	for _, spec := range group.Specs {
		value := spec.(*ast.ValueSpec)
		vars := h.declare(value.Names, true)
		if value.Values == nil {
			h.assign(vars, nil)
		}
	}
}

func (h *hoister) statement(stmt ast.Stmt) {
	switch s := stmt.(type) {
	case *ast.DeclStmt:
		for _, spec := range s.Decl.(*ast.GenDecl).Specs {
			value := spec.(*ast.ValueSpec)
			h.assign(h.declare(value.Names, false), nil, value.Values...)
		}
		return
	case *ast.AssignStmt:
		if s.Tok == token.DEFINE {
			names := make([]*ast.Ident, len(s.Lhs))
			for i, e := range s.Lhs {
				names[i] = e.(*ast.Ident)
			}
			h.assign(h.declare(names, false), s.Lhs, s.Rhs...)
			return
		}
		if s.Tok == token.ASSIGN {
			h.assign(nil, s.Lhs, s.Rhs...)
			return
		}
	case *ast.ExprStmt:
		if s.X == h.result() {
			stmt = h.showResult(s.X)
		} else if h.last.failsAt(s.Pos(), "") { // it is not used
			stmt = callStmt(Ignore, s.Pos(), s.X)
		}
	}
	h.out = append(h.out, stmt)
}

// declare records the definitions of those names that are new, and returns their objects.
func (h *hoister) declare(names []*ast.Ident, leading bool) (vars []*types.Var) {
	for _, id := range names {
		obj, ok := h.last.info.Defs[id].(*types.Var)
		if !ok {
			continue
		}
		vars = append(vars, obj)
		name := Plain(obj.Name())
		if name == "_" {
			continue
		}
		old := cmp.Or(h.vars[declaredName(name)], h.scope.vars[name])
		v := h.newVariable(obj)
		if old != nil && old.layout == v.layout {
			v = old
		} else {
			h.changed[name] = true
		}
		h.vars[declaredName(name)], h.numbers[obj] = v, len(h.Definitions)
		h.Definitions = append(h.Definitions, Definition{Variable: v, Replaces: old, Leading: leading, pos: id.Pos()})
	}
	return vars
}

// assign emits an assignment that defines vars. If left is nil, it assigns to all of them; if right is, they stay zero.
func (h *hoister) assign(vars []*types.Var, left []ast.Expr, right ...ast.Expr) {
	var report []ast.Stmt
	for _, v := range vars {
		if n, ok := h.numbers[v]; ok {
			report = append(report, callStmt(Define, token.NoPos, &ast.BasicLit{Kind: token.INT, Value: strconv.Itoa(n)}))
		}
	}
	for i, e := range left {
		if id, ok := e.(*ast.Ident); ok && id.Name != "_" && h.last.info.Defs[id] != nil {
			left[i] = h.target(h.last.info.Defs[id])
		}
	}
	if left == nil {
		for _, v := range vars {
			left = append(left, h.target(v))
		}
	}
	store := func(values []ast.Expr) []ast.Stmt {
		return append([]ast.Stmt{assign(token.ASSIGN, left, values...)}, report...)
	}
	switch {
	case right == nil:
		for _, e := range left { // so that the variable is linked
			h.out = append(h.out, assign(token.ASSIGN, []ast.Expr{ident("_", e.Pos())}, &ast.UnaryExpr{OpPos: e.Pos(), Op: token.AND, X: e}))
		}
		h.out = append(h.out, report...)
	case len(right) == 1 && unwrap(right[0]) != nil:
		h.out = append(h.out, keepPartial(unwrap(right[0]), 1, store))
	default:
		h.out = append(h.out, store(right)...)
	}
}

// target returns the expression to which a definition assigns. That is a variable
// without a name if it is blank, since the value may need its type, or is being declared again.
func (h *hoister) target(v types.Object) ast.Expr {
	n, named := h.numbers[v]
	if named && h.Definitions[n].Replaces != h.Definitions[n].Variable {
		return ident(declaredName(Plain(v.Name())), v.Pos())
	}
	name := fmt.Sprint("_", mark, len(h.vars))
	h.vars[name] = h.newVariable(v)
	if named {
		h.Definitions[n].Fresh = h.vars[name]
	}
	return ident(name, v.Pos())
}

func (h *hoister) newVariable(obj types.Object) *Variable {
	v := &Variable{Name: Plain(obj.Name()), Type: obj.Type(), layout: h.last.keys.Layout(obj.Type())}
	_, v.uses = spellType(obj.Type(), map[string]string{})
	return v
}

// rename gives each use of a variable the name under which the second pass declares it.
func (h *hoister) rename() (err *source.Error) {
	r := h.last
	replaced := map[types.Object]*Variable{} // what the statements saw before they redefined it
	for _, d := range h.Definitions {
		if d.Leading {
			continue
		}
		if own := h.decls[d.Name]; own != nil {
			return &source.Error{Name: source.CompileError, At: own.At(), Message: d.Name + " is also defined as a variable in this cell"}
		}
		h.decls[d.Name] = nil
		if d.Replaces != d.Variable {
			replaced[cmp.Or(r.pkg.Scope().Lookup(declaredName(d.Name)), r.pkg.Scope().Lookup(d.Name))] = d.Replaces
		}
	}
	for n := range ast.Preorder(&ast.BlockStmt{List: h.out}) {
		id, ok := n.(*ast.Ident)
		if !ok || r.info.ObjectOf(id) == nil {
			continue
		}
		obj := r.info.ObjectOf(id)
		if number, ok := h.numbers[obj]; ok && !h.Definitions[number].Leading {
			id.Name = declaredName(obj.Name())
		} else if old, ok := replaced[obj]; ok && old != nil {
			id.Name = old.Name + mark + "old"
			h.vars[id.Name] = old
		} else if ok {
			err = cmp.Or(err, &source.Error{Name: source.CompileError, At: h.At(id.Pos()),
				Message: fmt.Sprintf("this cell both uses %s and replaces it with a variable; give the variable another name", id.Name)})
		}
	}
	return err
}
