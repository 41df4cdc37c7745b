package conformance

import (
	"errors"
	"go/ast"
	"go/build"
	"go/doc"
	"go/format"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// A specimen is a whole program that someone else wrote.
type specimen struct {
	name, source string
	judge        func(outcome) (verdict, string)
}

// goFiles calls visit with each Go file under root that builds here.
func goFiles(t *testing.T, root string, visit func(name, source string)) {
	err := filepath.WalkDir(root, func(path string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if d.IsDir() {
			if slices.Contains([]string{"cmd", "internal", "testdata", "vendor"}, d.Name()) || strings.HasSuffix(path, ".dir") {
				return fs.SkipDir
			}
			return nil
		}
		if ok, _ := build.Default.MatchFile(filepath.Dir(path), d.Name()); !ok || filepath.Ext(path) != ".go" {
			return nil
		}
		source, err := os.ReadFile(path)
		visit(filepath.ToSlash(path[len(root)+1:len(path)-len(".go")]), string(source))
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
}

// examples returns the Example functions under root that stand alone and state their output.
func examples(t *testing.T, root string) []specimen {
	var all []specimen
	goFiles(t, root, func(name, source string) {
		if !strings.HasSuffix(name, "_test") || !strings.Contains(source, "\nfunc Example") {
			return
		}
		files := token.NewFileSet()
		file, err := parser.ParseFile(files, name, source, parser.ParseComments)
		if err != nil {
			t.Fatal(err)
		}
		for _, e := range doc.Examples(file) {
			var program strings.Builder
			if e.Play == nil || e.Output == "" || format.Node(&program, files, e.Play) != nil {
				continue
			}
			tidy := func(output string) string {
				lines := strings.Split(strings.TrimSpace(output), "\n")
				if e.Unordered {
					slices.Sort(lines)
				}
				return strings.Join(lines, "\n")
			}
			all = append(all, specimen{filepath.ToSlash(filepath.Dir(name)) + "/Example" + e.Name, program.String(),
				func(o outcome) (verdict, string) { return o.judge(tidy(o.Stdout), tidy(e.Output)) }})
		}
	})
	return all
}

// toolchainTests returns the programs that Go's own test suite just runs.
// Each must succeed, and print what its .out file holds, or else nothing.
func toolchainTests(t *testing.T, root string) []specimen {
	var all []specimen
	goFiles(t, root, func(name, source string) {
		if !strings.HasPrefix(source, "// run\n") {
			return
		}
		want, err := os.ReadFile(filepath.Join(root, name+".out"))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			t.Fatal(err)
		}
		all = append(all, specimen{name, source, func(o outcome) (verdict, string) { return o.judge(o.Output, string(want)) }})
	})
	return all
}

var (
	// outwardImport matches packages that reach the network, other programs or the system at large.
	outwardImport = regexp.MustCompile(`^(C|net|net/(http|rpc|smtp|textproto).*|crypto/tls|expvar|database/.*|log/syslog|` +
		`os/.+|syscall.*|plugin|io/ioutil|go/(build|importer)|internal/.*|cmd/.*|golang.org/x/.*)$`)
	// inwardOS matches the names in package os that touch nothing outside the process.
	inwardOS = regexp.MustCompile(`^(Std(out|err)|Exit|Args|Err\w+|File|FileMode|PathError|Getpagesize|(Get|Set|Unset|Lookup)[eE]nv|Expand(Env)?)$`)
	// readsFiles matches functions of other packages that take a path.
	readsFiles = regexp.MustCompile(`^(Walk(Dir)?|Glob|Parse(Files|Glob|Dir)|OpenReader|Save)$`)
)

// selfContained reports whether a program keeps to its own process.
func selfContained(source string) bool {
	file, err := parser.ParseFile(token.NewFileSet(), "", source, parser.SkipObjectResolution)
	if err != nil || strings.Contains(source, "testdata") {
		return false
	}
	for n := range ast.Preorder(file) {
		switch n := n.(type) {
		case *ast.ImportSpec:
			if path, _ := strconv.Unquote(n.Path.Value); outwardImport.MatchString(path) || path == "os" && n.Name != nil {
				return false
			}
		case *ast.SelectorExpr:
			if x, ok := n.X.(*ast.Ident); ok && x.Name == "os" && !inwardOS.MatchString(n.Sel.Name) || readsFiles.MatchString(n.Sel.Name) {
				return false
			}
		}
	}
	return true
}

func TestSelfContained(t *testing.T) {
	for source, want := range map[string]bool{
		`import "os"; func main() { os.Exit(0) }`:         true,
		`import "net/url"`:                                true,
		`import "os"; func main() { os.Remove("x") }`:     false,
		`import system "os"; var _ = system.StartProcess`: false,
		`import "os/exec"`:                                false,
		`import "net/http/httptest"`:                      false,
		`import "syscall"`:                                false,
	} {
		if got := selfContained("package main;" + source); got != want {
			t.Errorf("%s: got %t", source, got)
		}
	}
}
