package fig_test

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/color"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"

	"rulelab/sim/fig"
)

// texts returns the strings that a figure writes.
func texts(t *testing.T, f *fig.Figure) []string {
	t.Helper()
	svg, err := f.Render("svg")
	if err != nil {
		t.Fatal(err)
	}
	var all []string
	for _, match := range regexp.MustCompile(`>([^<>]*)</text>`).FindAllSubmatch(svg, -1) {
		all = append(all, string(match[1]))
	}
	return all
}

func wantTexts(t *testing.T, f *fig.Figure, want ...string) {
	t.Helper()
	got := "|" + strings.Join(texts(t, f), "|") + "|"
	for _, s := range want {
		if !strings.Contains(got, "|"+s+"|") {
			t.Errorf("the figure does not say %q, only %s", s, got)
		}
	}
}

// extentOf returns the smallest rectangle that holds every pixel of a colour.
func extentOf(img image.Image, c color.Color) (box image.Rectangle) {
	want := color.RGBAModel.Convert(c)
	for y := range img.Bounds().Dy() {
		for x := range img.Bounds().Dx() {
			if color.RGBAModel.Convert(img.At(x, y)) == want {
				box = box.Union(image.Rect(x, y, x+1, y+1))
			}
		}
	}
	return box
}

func TestAnyNumbersCanBeDrawn(t *testing.T) {
	awkward := []float64{0, 0, 1, 1 + 1e-15, -1, 3e-7, math.NaN(), math.Inf(1), math.Inf(-1), math.MaxFloat64, -math.MaxFloat64, 5e-324, 1e-300, 1e200, 123456789}
	for seed := range uint64(60) {
		rng := rand.New(rand.NewPCG(seed, 0))
		n, pool := 1+rng.IntN(4), make([]float64, 1+rng.IntN(4))
		for i := range pool {
			pool[i] = awkward[rng.IntN(len(awkward))]
		}
		some := func(n int) []float64 {
			values := make([]float64, n)
			for i := range values {
				values[i] = pool[rng.IntN(len(pool))]
			}
			return values
		}
		s := fig.Series{Name: "s", X: some(n), Y: some(n), Low: some(n), High: some(n)}
		maps := fig.Row(fig.Heat(mat.NewDense(n, 3, some(3*n))), fig.Map(some(n), some(14), mat.NewDense(n, 14, some(14*n)))).Contours()
		f := fig.Row(fig.Lines(s, fig.Series{}), fig.Scatter(s).EqualAxes(), fig.Bars(make([]string, n), s), fig.Histogram(0, s), maps).
			HLine(some(1)[0]).Note(some(1)[0], 0, "here").PanelSize(0.8, 0.8).DPI(24)
		if seed&1 != 0 {
			f.LogY().LogColors()
		}
		if seed&2 != 0 {
			f.LogX()
		}
		svg, err := f.Render("svg")
		if err != nil {
			t.Fatalf("seed %d, values %v: %v", seed, pool, err)
		}
		if at := regexp.MustCompile(`<path d="[^"]*(NaN|Inf|e\+)`).Find(svg); at != nil {
			t.Fatalf("seed %d, values %v: the SVG has %.200s", seed, pool, at)
		}
		if _, err := f.Render("png"); err != nil {
			t.Fatalf("seed %d, values %v: %v", seed, pool, err)
		}
	}
}

func TestMistakesNameTheirCause(t *testing.T) {
	line := func() *fig.Figure { return fig.Line(nil, []float64{1, 2}) }
	square := mat.NewDense(2, 2, nil)
	for want, f := range map[string]*fig.Figure{
		"3 values of X and 2 of Y":       fig.Row(line(), fig.Line([]float64{1, 2, 3}, []float64{1, 2})).Title("x").LogY(),
		"must be 1×3, not 2×2":           fig.Map([]float64{1}, []float64{1, 2, 3}, square),
		"1 row names and 0 column names": fig.Heat(square).Names([]string{"a"}, nil),
		"Heat needs a matrix":            fig.Heat((*mat.Dense)(nil)).Colors(fig.Grey),
		"2 values for 1 names":           fig.Bars([]string{"a"}, fig.Series{Y: []float64{1, 2}}),
		"sizes are in inches":            line().Resize(800, 600),
		"from 2 to 1":                    line().XRange(2, 1),
		"Contours needs a heat map":      line().Contours(),
		"no panels":                      fig.Row(),
		"no panel 1":                     line().Panel(1),
		"past the limits":                line().DPI(100000),
		"is nil":                         nil,
	} {
		if _, err := f.Render("png"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestSave(t *testing.T) {
	f, dir := fig.Line(nil, []float64{1, 2}), t.TempDir()
	for name, start := range map[string]string{"a.PNG": "\x89PNG", "a.svg": "<?xml", "a.pdf": "%PDF"} {
		if err := f.Save(filepath.Join(dir, name)); err != nil {
			t.Fatal(err)
		}
		if file, _ := os.ReadFile(filepath.Join(dir, name)); !bytes.HasPrefix(file, []byte(start)) {
			t.Errorf("%s starts with %.5q", name, file)
		}
	}
	if err := f.Save(filepath.Join(dir, "a.gif")); err == nil || !strings.Contains(err.Error(), "png, svg or pdf") {
		t.Errorf("saving a GIF gave %v", err)
	}
	if files, _ := os.ReadDir(dir); len(files) != 3 {
		t.Errorf("the folder holds %v", files)
	}
}

func TestPDFKeepsGreekAsText(t *testing.T) {
	if _, err := exec.LookPath("pdftotext"); err != nil {
		t.Skip("needs pdftotext, from Poppler")
	}
	path := filepath.Join(t.TempDir(), "greek.pdf")
	if err := fig.Line(nil, []float64{1, 2}).XLabel("γ−η(λ)").Title("😀").Save(path); err != nil {
		t.Fatal(err)
	}
	if text, err := exec.Command("pdftotext", path, "-").Output(); err != nil || !strings.Contains(string(text), "γ−η(λ)") {
		t.Errorf("pdftotext gave %q, %v", text, err)
	}
}

func TestTextStaysText(t *testing.T) {
	f := fig.Lines(fig.Series{Name: "<b>&\x00", Y: []float64{1, 2}}).Title(`</text><svg a="$\frac">`)
	drawn(t, "markup", f)
	wantTexts(t, f, "&lt;b&gt;&amp; ", `&lt;/text&gt;&lt;svg a=&#34;$\frac&#34;&gt;`)
}

func TestCellsAreWhereTheirAxesSay(t *testing.T) {
	m := mat.NewDense(2, 2, []float64{0, 1, 0.5, math.NaN()})
	low, high, middle := fig.Viridis.At(0), fig.Viridis.At(1), fig.Viridis.At(0.5)
	heat := drawn(t, "cells", fig.Heat(m).NoColorBar())
	if a, b, c := extentOf(heat, low), extentOf(heat, high), extentOf(heat, middle); a.Empty() || b.Min.X < a.Max.X || c.Min.Y < a.Max.Y {
		t.Errorf("Heat drew (0,0) at %v, (0,1) at %v and (1,0) at %v", a, b, c)
	}
	f := fig.Map([]float64{1, 2}, []float64{10, 20}, m).NoColorBar()
	img := drawn(t, "cells-map", f)
	if a, b, c := extentOf(img, low), extentOf(img, high), extentOf(img, middle); a.Empty() || b.Empty() || b.Max.Y > a.Min.Y || c.Min.X < a.Max.X {
		t.Errorf("Map drew (0,0) at %v, (0,1) at %v and (1,0) at %v", a, b, c)
	}
	wantTexts(t, f, "undefined", "10", "20")
}

func TestPanelsAlignAndAreLettered(t *testing.T) {
	block := func(palette fig.Palette, name string) *fig.Figure {
		return fig.Map([]float64{0}, []float64{0}, mat.NewDense(1, 1, []float64{1})).Colors(palette).ColorRange(0, 1).NoColorBar().Names([]string{name}, nil)
	}
	f := fig.Column(block(fig.Viridis, "x"), fig.Row(block(fig.Blues, "a much longer name"))).Letters()
	img := drawn(t, "aligned", f)
	upper, lower := extentOf(img, fig.Viridis.At(1)), extentOf(img, fig.Blues.At(1))
	if upper.Empty() || upper.Min.X != lower.Min.X || upper.Max.X != lower.Max.X {
		t.Errorf("the panels span %v and %v", upper, lower)
	}
	wantTexts(t, f, "a", "b")
	if width, height := f.Resize(3.5, 4).Size(); width != 3.5 || height != 4 {
		t.Errorf("resized to %g × %g", width, height)
	}
}

func TestALogAxisTakesNoMoreRoom(t *testing.T) {
	line := func() *fig.Figure {
		return fig.Line(nil, []float64{1, 1e6}).YLabel("A label of some length, per trial")
	}
	_, linear := line().Size()
	if _, log := line().LogY().Size(); math.Abs(log-linear) > 0.05 {
		t.Errorf("the figure is %g high, and %g with a log axis", linear, log)
	}
}

func TestASharedLegendKeepsDifferentColours(t *testing.T) {
	a, b := fig.Series{Name: "first", Y: []float64{1, 2}}, fig.Series{Name: "second", Y: []float64{2, 1}}
	said := strings.Join(texts(t, fig.Row(fig.Lines(a, b), fig.Lines(a), fig.Lines(b)).SharedLegend()), " ")
	if strings.Count(said, "first") != 1 || strings.Count(said, "second") != 2 {
		t.Errorf("the figure says %s", said)
	}
}

func TestASpikeSurvivesALongLine(t *testing.T) {
	y := make([]float64, 200000)
	y[123457] = 1
	f := fig.Line(nil, y)
	if line := extentOf(drawn(t, "spike", f), fig.Color(0)); line.Dy() < 300 {
		t.Errorf("the line is %d pixels high", line.Dy())
	}
}

type panicking struct{ err error }

func (p panicking) Plot(draw.Canvas, *plot.Plot) { panic(p.err) }

func TestPlotsCanBeAdjusted(t *testing.T) {
	f := fig.Line(nil, []float64{0, 1, 100})
	p := f.Plots()[0]
	p.Y.Scale, p.X.Label.Text = plot.LogScale{}, "mine" // gonum alone would panic at the zero
	p.Add(plotter.NewGrid())
	wantTexts(t, f, "mine", "1", "10", "100")

	p.X.Min, p.X.Max = 50, 60
	wantTexts(t, f.Title("kept").HLine(5).NoLegend(), "50", "60")

	cause := errors.New("stopped")
	p.Add(panicking{cause})
	if _, err := f.Render("png"); !errors.Is(err, cause) {
		t.Errorf("got %v", err)
	}
}

func TestMean(t *testing.T) {
	s := fig.Mean("", nil, []float64{1, 5, 7}, []float64{3, math.NaN()})
	if got := fmt.Sprintf("%.3f %.3f", s.Y, s.High); got != "[2.000 5.000 7.000] [3.414 NaN NaN]" {
		t.Error(got)
	}
}
