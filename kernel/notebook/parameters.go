package notebook

import (
	"encoding/json"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// The tags that papermill uses.
const (
	defaultsTag = "parameters"
	injectedTag = "injected-parameters"
)

// A Parameter is a new value, as typed on a command line, for a name that the cell tagged "parameters" declares.
type Parameter struct {
	Name, Value string
	Raw         bool // the value is a string, whatever it looks like
}

// SetParameters adds a cell that sets the parameters, after the cell tagged
// "parameters" and in place of one added earlier. Each keeps the type of its
// default. A name that the tagged cell does not declare is an error, so that a
// misspelling cannot run a study on the defaults.
func (nb *Notebook) SetParameters(params []Parameter) error {
	if len(params) == 0 {
		return nil
	}
	cells := slices.DeleteFunc(slices.Clone(nb.Cells), func(c *Cell) bool { return c.HasTag(injectedTag) })
	at := slices.IndexFunc(cells, func(c *Cell) bool { return c.Type == Code && c.HasTag(defaultsTag) })
	if at < 0 {
		return errors.New(`no code cell has the tag "parameters"; add it in JupyterLab's property inspector`)
	}
	declared := declarations(string(cells[at].Source))

	source := "// Parameters"
	for _, p := range params {
		d, ok := declared[p.Name]
		if !ok {
			return fmt.Errorf("%q is not a parameter; the cell tagged \"parameters\" declares: %s",
				p.Name, strings.Join(slices.Sorted(maps.Keys(declared)), ", "))
		}
		line, err := d.assign(p)
		if err != nil {
			return fmt.Errorf("parameter %s: %w", p.Name, err)
		}
		source += "\n" + line
	}
	injected := &Cell{Type: Code, ID: injectedTag, Source: Text(source)}
	injected.Metadata.set("tags", []string{injectedTag})
	nb.Cells = slices.Insert(cells, at+1, injected)
	nb.nameCells()
	return nil
}

// A declaration is what the syntax tells of a parameter's default.
type declaration struct {
	constant bool
	typ      ast.Expr // nil unless it is written out
	value    ast.Expr // nil if there is none of its own
}

// declarations finds the variables and constants at the top level of a cell.
// It goes on past syntax errors, which running the cell reports.
func declarations(code string) map[string]declaration {
	code = regexp.MustCompile(`(?m)^([%!].*|import\s*\([^)]*\)|import\s.*)`).ReplaceAllString(code, "")
	code = regexp.MustCompile(`(?m)^func\s+\w+\(`).ReplaceAllString(code, "_ = func(")
	file, _ := parser.ParseFile(token.NewFileSet(), "", "package p; func _() {\n"+code+"\n}", parser.SkipObjectResolution|parser.AllErrors)
	if len(file.Decls) == 0 { // the parser gave up
		return nil
	}
	found := map[string]declaration{}
	add := func(name string, d declaration, values []ast.Expr, i int) {
		if i < len(values) {
			d.value = values[i]
		}
		if _, seen := found[name]; !seen && name != "_" {
			found[name] = d
		}
	}
	for _, stmt := range file.Decls[0].(*ast.FuncDecl).Body.List {
		switch stmt := stmt.(type) {
		case *ast.AssignStmt:
			for i, left := range stmt.Lhs {
				if name, ok := left.(*ast.Ident); ok {
					add(name.Name, declaration{}, stmt.Rhs, i)
				}
			}
		case *ast.DeclStmt:
			decl := stmt.Decl.(*ast.GenDecl)
			for _, spec := range decl.Specs {
				if spec, ok := spec.(*ast.ValueSpec); ok {
					for i, name := range spec.Names {
						add(name.Name, declaration{constant: decl.Tok == token.CONST, typ: spec.Type}, spec.Values, i)
					}
				}
			}
		}
	}
	return found
}

// typeName returns the default's type where the syntax shows it, and otherwise "".
func (d declaration) typeName() string {
	if d.typ != nil {
		return types.ExprString(d.typ)
	}
	switch v := d.value.(type) {
	case *ast.UnaryExpr:
		return declaration{value: v.X}.typeName()
	case *ast.CompositeLit:
		return types.ExprString(v.Type)
	case *ast.BasicLit:
		return map[token.Token]string{token.STRING: "string", token.INT: "int", token.FLOAT: "float64"}[v.Kind]
	case *ast.Ident:
		if v.Name == "true" || v.Name == "false" {
			return "bool"
		}
	}
	return ""
}

// assign returns the statement that gives the parameter its value.
func (d declaration) assign(p Parameter) (string, error) {
	typ := d.typeName()
	value, err := strconv.Quote(p.Value), error(nil)
	if !p.Raw && typ != "string" {
		if value, err = expression(strings.TrimSpace(p.Value), typ); err != nil {
			return "", err
		}
	}
	switch {
	case !d.constant:
		return p.Name + " = " + value, nil
	case d.typ != nil:
		return "const " + p.Name + " " + typ + " = " + value, nil
	case typ == "float64":
		return "const " + p.Name + " = 1.0 * (" + value + ")", nil // stays untyped, and never divides as an integer
	}
	return "const " + p.Name + " = " + value, nil
}

// expression returns Go for a value whose type is typ, which is empty if unknown.
func expression(value, typ string) (string, error) {
	switch {
	case slices.Contains([]string{"true", "false", "True", "False", "TRUE", "FALSE"}, value):
		return strings.ToLower(value), nil
	case regexp.MustCompile(`^[-+]?0\d+$`).MatchString(value): // `seq -w` pads, and Go would read octal
		return regexp.MustCompile(`0+(\d+)`).ReplaceAllString(value, "$1"), nil
	case strings.HasPrefix(value, "[") && json.Valid([]byte(value)) && !strings.ContainsAny(value[1:], "[{"):
		if !strings.HasPrefix(typ, "[") {
			return "", fmt.Errorf("its default is not written as a slice, so give the type too, as in []float64{%s}", value[1:len(value)-1])
		}
		return typ + "{" + value[1:len(value)-1] + "}", nil
	}
	expr, err := parser.ParseExpr(value)
	if err != nil {
		return "", fmt.Errorf("%q is not a number, a list or a Go expression; for a string, use -r", value)
	}
	if ratio, ok := expr.(*ast.BinaryExpr); ok && strings.HasPrefix(typ, "float") && ratio.Op == token.QUO &&
		(declaration{value: ratio.X}).typeName() == "int" && (declaration{value: ratio.Y}).typeName() == "int" {
		return "1.0 * " + value, nil // 1/3 would be 0
	}
	return value, nil
}
