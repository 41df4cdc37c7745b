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
		v := old
		if layout := h.last.keys.Layout(obj.Type()); old == nil || old.layout != layout {
			v = &Variable{Name: name, Type: obj.Type(), layout: layout}
			_, v.uses = spellType(obj.Type(), map[string]string{})
			h.changed[name] = true
		}
		h.vars[declaredName(name)], h.numbers[obj] = v, len(h.Definitions)
		h.Definitions = append(h.Definitions, Definition{v, old, leading, id.Pos()})
	}
	return vars
}

// assign emits an assignment that defines vars. If left is nil, it assigns to all of them; if right is, it zeroes them.
func (h *hoister) assign(vars []*types.Var, left []ast.Expr, right ...ast.Expr) {
	var report []ast.Stmt
	for _, v := range vars {
		if n, ok := h.numbers[v]; ok {
			report = append(report, callStmt(Define, token.NoPos, &ast.BasicLit{Kind: token.INT, Value: strconv.Itoa(n)}))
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
		for _, e := range left {
			h.out = append(h.out, callStmt(Zero, e.Pos(), &ast.UnaryExpr{OpPos: e.Pos(), Op: token.AND, X: e}))
		}
		h.out = append(h.out, report...)
	case len(right) == 1 && unwrap(right[0]) != nil:
		h.out = append(h.out, keepPartial(unwrap(right[0]), 1, store))
	default:
		h.out = append(h.out, store(right)...)
	}
}

// target returns the expression for a variable of a var declaration.
// A blank one gets a variable too, since the value may need its type.
func (h *hoister) target(v *types.Var) ast.Expr {
	if v.Name() != "_" {
		return ident(declaredName(Plain(v.Name())), v.Pos())
	}
	blank := &Variable{Name: "_", Type: v.Type(), layout: h.last.keys.Layout(v.Type())}
	_, blank.uses = spellType(v.Type(), map[string]string{})
	name := fmt.Sprint(mark, "blank", len(h.vars))
	h.vars[name] = blank
	return ident(name, v.Pos())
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
