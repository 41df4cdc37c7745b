package notebook

import (
	"strings"
	"testing"
)

const defaults = `parameters|%time
import (
	"os"
)
func half(x float64) float64 { return x / 2 }
epochs, rate := 100, -0.5
var name, folder string
const scale, wide = 0.1, true
const depth int64 = 3
etas := []float64{0, 1}
home := os.Getenv("HOME")
if epochs > 0 { inner := 1 }`

func TestParametersKeepTheirTypes(t *testing.T) {
	for _, c := range []struct {
		p    Parameter
		want string
	}{
		{Parameter{"epochs", "5000", false}, "epochs = 5000"},
		{Parameter{"epochs", "010", false}, "epochs = 10"},
		{Parameter{"epochs", "-00100", false}, "epochs = -100"},
		{Parameter{"epochs", "000", false}, "epochs = 0"},
		{Parameter{"rate", "-1e-3", false}, "rate = -1e-3"},
		{Parameter{"rate", "1/4", false}, "rate = 1.0 * 1/4"},
		{Parameter{"name", "007", false}, `name = "007"`},
		{Parameter{"folder", "C:\\a \"b\"\n", false}, `folder = "C:\\a \"b\"\n"`},
		{Parameter{"scale", "1", false}, "const scale = 1.0 * (1)"},
		{Parameter{"wide", "False", false}, "const wide = false"},
		{Parameter{"depth", "4", false}, "const depth int64 = 4"},
		{Parameter{"etas", "[1, -0.5]", false}, "etas = []float64{1, -0.5}"},
		{Parameter{"etas", "[]float64{2}", false}, "etas = []float64{2}"},
		{Parameter{"home", "/a/b", true}, `home = "/a/b"`},
	} {
		nb := cells("first", defaults, "injected-parameters|old", "last")
		if err := nb.SetParameters([]Parameter{c.p}); err != nil {
			t.Fatal(err)
		}
		if got := nb.Cells[2]; len(nb.Cells) != 4 || string(got.Source) != "// Parameters\n"+c.want || !got.HasTag(injectedTag) {
			t.Errorf("%v: got %q, want %q", c.p, got.Source, c.want)
		}
	}
}

func TestBadParametersAreRefused(t *testing.T) {
	for _, c := range []struct{ cell, name, value, want string }{
		{defaults, "epoch", "1", "declares: depth, epochs, etas, folder, home, name, rate, scale, wide"},
		{defaults, "epochs", "1; os.Exit(0)", "not a number"},
		{defaults, "epochs", "", "not a number"},
		{defaults, "home", "[1]", "[]float64{1}"},
		{"epochs := 1", "epochs", "2", `no code cell has the tag "parameters"`},
	} {
		err := cells(c.cell).SetParameters([]Parameter{{Name: c.name, Value: c.value}})
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s=%s: got %v, want %q", c.name, c.value, err, c.want)
		}
	}
}

func FuzzParameters(f *testing.F) {
	f.Add(strings.TrimPrefix(defaults, "parameters|"), "[1]")
	f.Fuzz(func(_ *testing.T, cell, value string) {
		for name, d := range declarations(cell) {
			_, _ = d.assign(Parameter{Name: name, Value: value})
		}
	})
}
