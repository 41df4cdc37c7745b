package stdlib_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strings"
	"testing"

	"rulelab/stdlib"
)

// lacking are the generic functions that cells do not get.
var lacking = []string{"hash/maphash.Comparable", "hash/maphash.WriteComparable", "runtime.AddCleanup"}

// TestEveryFunctionHasCode also finds type data that is out of step with the symbols.
func TestEveryFunctionHasCode(t *testing.T) {
	importer := stdlib.NewImporter()
	for _, path := range stdlib.Paths() {
		pkg, err := importer.Import(path)
		if err != nil {
			t.Fatal(err)
		}
		if pkg.Name() != stdlib.Name(path) {
			t.Errorf("%s is named %s, not %s", path, pkg.Name(), stdlib.Name(path))
		}
		generics := genericsOf(t, path, importer)
		for _, name := range pkg.Scope().Names() {
			fn, ok := pkg.Scope().Lookup(name).(*types.Func)
			if !ok || !fn.Exported() || slices.Contains(lacking, fn.FullName()) {
				continue
			}
			if s := fn.Signature(); s.TypeParams() != nil {
				if own := generics.Lookup(name); own == nil || !types.Identical(own.Type(), s) && name != "N" { // rand.N's constraint is unexported
					t.Errorf("%s has no generic source with its signature", fn.FullName())
				}
			} else if v := stdlib.Symbol(path, name); !v.IsValid() || v.Type().NumIn() != s.Params().Len() || v.Type().NumOut() != s.Results().Len() {
				t.Errorf(`%s does not match its symbol; run "go generate ./stdlib"`, fn.FullName())
			}
		}
	}
}

func genericsOf(t *testing.T, path string, importer types.Importer) *types.Scope {
	source := stdlib.GenericSource(path)
	if source == nil {
		return new(types.Scope)
	}
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, path, source, 0)
	if err != nil {
		t.Fatal(err)
	}
	pkg, err := (&types.Config{Importer: importer}).Check("generic", fset, []*ast.File{file}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return pkg.Scope()
}

func TestImportedPackages(t *testing.T) {
	for name, path := range stdlib.Imported() {
		if !stdlib.Has(path) || strings.Contains(path, "internal") {
			t.Errorf("%s stands for %s, which cells cannot import", name, path)
		}
	}
	for _, name := range []string{"sim", "dataset", "rule", "metric", "sweep", "vision", "fig", "mat", "floats", "stat", "fmt", "math"} {
		if stdlib.Imported()[name] == "" {
			t.Errorf("%s needs an import", name)
		}
	}
}
