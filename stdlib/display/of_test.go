package display_test

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"image"
	"image/png"
	"math"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot"

	"rulelab/sim"
	"rulelab/sim/dataset"
	"rulelab/sim/fig"
	"rulelab/sim/metric"
	"rulelab/sim/rule"
	"rulelab/sim/sweep"
	"rulelab/sim/vision"
	"rulelab/stdlib/display"
)

type node struct {
	value int
	next  *node
}

type celsius float64

func (c celsius) Display() any { return fmt.Sprintf("%g °C", float64(c)) }

func TestOrdinaryValuesReadAsInFmt(t *testing.T) {
	for _, v := range []any{
		nil, 3, -0.5, math.NaN(), "η", 'a', 2i, []byte("ab"), []int(nil), [2]bool{}, (*node)(nil), &node{1, nil},
		map[string][]int{"b": {1}, "a": nil}, map[int]any{10: nil, 9: "x"}, map[[2]int]bool{{10, 1}: true, {9, 2}: false},
		[]time.Duration{time.Second}, errors.New("no"), image.Rect(0, 0, 1, 2), struct{ a, B any }{1, time.Second},
	} {
		if got, want := display.Of(v).String(), fmt.Sprint(v); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAwkwardValues(t *testing.T) {
	ring := &node{value: 1}
	ring.next = &node{2, ring}
	nested := []any{nil}
	nested[0] = nested
	inside := map[string]any{}
	inside["me"] = inside
	var chain *node
	for i := range 100_000 {
		chain = &node{i, chain}
	}
	wide := []any{1}
	for range 60 {
		wide = []any{wide, wide, wide}
	}
	for _, c := range []struct {
		v    any
		want string
	}{
		{ring, "&{1 &{2 <cycle>}}"},
		{nested, "[<cycle>]"},
		{inside, "map[me:<cycle>]"},
		{chain, "…"},
		{wide, "more)"},
		{make([]float64, 1e6), "0 … (999800 more)]"},
		{"x" + strings.Repeat("η", 1e6), "more bytes)"},
		{(*mat.Dense)(nil), "<nil>"},
		{(*fig.Figure)(nil), "<nil>"},
		{&mat.Dense{}, "0 × 0 matrix"},
		{&dataset.Set{}, "cannot be drawn"},
		{image.NewGray(image.Rectangle{}), "cannot be drawn"},
		{[]*mat.Dense{mat.NewDense(2, 3, nil), nil}, "[<2 × 3 matrix> <nil>]"},
		{*mat.NewDense(1, 2, []float64{7, 8}), "7  8"},
		{sim.Options{Epochs: 5}, "{Epochs:5 "},
		{*bytes.NewBufferString("abc"), "abc"},
		{celsius(4), "4 °C"},
		{strings.ToUpper, "<func(string) string>"},
	} {
		if got := display.Of(c.v).String(); !strings.Contains(got, c.want) || len(got) > 50_000 || !utf8.ValidString(got) {
			t.Errorf("%T: got %d bytes, %.200q, want %q in it", c.v, len(got), got, c.want)
		}
	}
}

// products is a matrix too large to store.
type products struct{ mat.Matrix }

func (products) Dims() (rows, columns int) { return 1e6, 1e6 }
func (products) At(i, j int) float64       { return float64(i) * float64(j) }

func TestLargeMatrixKeepsItsCorners(t *testing.T) {
	b := display.Of(products{})
	page := b.Data[display.MIMEHTML].(string)
	if rows := strings.Count(page, "<tr>"); rows != 42 || !strings.HasSuffix(b.String(), "999998000001") || !strings.Contains(page, "<th>999999</th>") {
		t.Errorf("%d rows:\n%s", rows, b)
	}
}

func TestDataSetIsLabelledAndEscaped(t *testing.T) {
	ds := dataset.Tree(2)
	ds.Name, ds.Items[0], ds.Features[1] = "<i>", "<script>", "$5 to $6"
	page := display.Of(ds).Data[display.MIMEHTML].(string)
	for _, want := range []string{"&lt;i&gt;", "<th>&lt;script&gt;</th>", "<span>$</span>5 to <span>$</span>6", ds.Items[3], "one-hot"} {
		if !strings.Contains(page, want) {
			t.Errorf("no %q in %s", want, page)
		}
	}
	ds.X.Set(0, 1, 0.125)
	if text := display.Of(ds).String(); strings.Contains(text, "one-hot") || !strings.Contains(text, "0.125") {
		t.Errorf("the inputs are not shown:\n%s", text)
	}
}

// density returns how many pixels a picture has for each CSS pixel of its width.
func density(t *testing.T, v any) float64 {
	t.Helper()
	b := display.Of(v)
	encoded, _ := b.Data[display.MIMEPNG].(string)
	file, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		t.Fatal(err)
	}
	m, err := png.Decode(bytes.NewReader(file))
	if err != nil || b.String() == "" {
		t.Fatalf("%T has text %q: %v", v, b, err)
	}
	return float64(m.Bounds().Dx()) / float64(b.Metadata[display.MIMEPNG].(map[string]int)["width"])
}

func TestPicturesAreSharp(t *testing.T) {
	line := func() *fig.Figure { return fig.Line(nil, []float64{1, 2}) }
	for _, c := range []struct {
		v    any
		want float64
	}{{plot.New(), 2}, {line(), 2}, {line().DPI(384), 4}, {image.NewGray(image.Rect(0, 0, 5, 4)), 1}} {
		if got := density(t, c.v); math.Abs(got-c.want) > 0.02 {
			t.Errorf("%T has %g pixels to a CSS pixel, want %g", c.v, got, c.want)
		}
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestResultsShowTheirSummary(t *testing.T) {
	ds, options := dataset.Tree(2), sim.Options{Epochs: 200, Rate: 0.05}
	grid := must(sweep.Grid(ds, rule.Space(0, 0), sweep.Options{Train: options}, sweep.Over("gamma", 0, 1)))
	for _, result := range []fmt.Stringer{
		must(sim.Train(ds, rule.GradientDescent(), options)),
		must(sim.Train(ds, rule.GradientDescent(), sim.Options{Rate: 100})),
		grid,
		must(grid.Feasible(sweep.AtLeast("stages", 1))),
	} {
		if b := display.Of(result); b.Data[display.MIMEPNG] == nil || b.String() != result.String() {
			t.Errorf("%T shows no picture, or the wrong text: %s", result, b)
		}
	}
	runs := must(metric.Repeat(ds, rule.GradientDescent(), options, 2))
	curve := metric.Over(runs[0], "epoch", func(s sim.Snapshot) float64 { return float64(s.Epoch) })
	for _, v := range []any{runs, curve, []metric.Curve{curve, curve}} {
		if b := display.Of(v); b.Data[display.MIMEPNG] == nil {
			t.Errorf("%T shows no picture: %s", v, b)
		}
	}
	if latex, _ := display.Of(rule.Hebbian()).Data[display.MIMELaTeX].(string); !strings.HasPrefix(latex, "$$") || !strings.Contains(latex, `\Delta`) {
		t.Errorf("the rule shows %q", latex)
	}
	card := must(metric.Report(ds, rule.Hebbian().Renamed("<mine>"), options))
	page, _ := display.Of(card).Data[display.MIMEHTML].(string)
	if !strings.Contains(page, "&lt;mine&gt;") || strings.Count(page, "<td><div") != len(card.Rules)*len(card.Hallmarks) {
		t.Errorf("the card shows %s", page)
	}
	for _, score := range regexp.MustCompile("<td>.*?<b>(.*?)</b><br><small>(.*?)</small>").FindAllStringSubmatch(page, -1) {
		if !strings.Contains(card.String(), score[1]+": "+score[2]) {
			t.Errorf("the table has %q, and the text does not", score[1:])
		}
	}
}

func TestEmptyResultsAreDescribed(t *testing.T) {
	for _, v := range []any{&sim.Run{}, &sweep.Result{}, &sweep.Region{}, &rule.Rule{}, &metric.Card{}, &fig.Figure{}, &vision.Learner{}, metric.Runs{nil}, []metric.Curve{}} {
		if display.Of(v).String() == "" {
			t.Errorf("%T has no text", v)
		}
	}
}
