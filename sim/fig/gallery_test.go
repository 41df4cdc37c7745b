package fig_test

import (
	"bytes"
	"encoding/xml"
	"errors"
	"flag"
	"image"
	"image/color"
	"image/png"
	"io"
	"math"
	"math/rand/v2"
	"path/filepath"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"rulelab/sim/fig"
)

var gallery = flag.String("gallery", "", "a folder in which to save the tests' figures, to be looked at")

// drawn renders f in every format, checks that each file is sound, and returns the picture.
func drawn(t *testing.T, name string, f *fig.Figure) image.Image {
	t.Helper()
	files := map[string][]byte{}
	for _, format := range []string{"png", "svg", "pdf"} {
		file, err := f.Render(format)
		if err != nil {
			t.Fatalf("%s as %s: %v", name, format, err)
		}
		files[format] = file
		if *gallery != "" {
			if err := f.Save(filepath.Join(*gallery, name+"."+format)); err != nil {
				t.Fatal(err)
			}
		}
	}
	for d := xml.NewDecoder(bytes.NewReader(files["svg"])); ; {
		token, err := d.Token()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			t.Fatalf("%s: the SVG is malformed: %v", name, err)
		}
		if element, ok := token.(xml.StartElement); ok {
			for _, a := range element.Attr {
				if value := []byte(a.Value); a.Name.Local != "href" && (bytes.Contains(value, []byte("NaN")) || bytes.Contains(value, []byte("Inf"))) {
					t.Fatalf("%s: the SVG has %s=%.80q", name, a.Name.Local, a.Value)
				}
			}
		}
	}
	if !bytes.HasPrefix(files["pdf"], []byte("%PDF")) {
		t.Errorf("%s: the PDF starts with %.8q", name, files["pdf"])
	}
	img, err := png.Decode(bytes.NewReader(files["png"]))
	if err != nil {
		t.Fatal(err)
	}
	return img
}

func TestBuildingBlocks(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	x := floats.Span(make([]float64, 200), 0, 10000)
	sample := func(n int, f func(i int) float64) []float64 {
		values := make([]float64, n)
		for i := range values {
			values[i] = f(i)
		}
		return values
	}
	decay := func(tau float64) []float64 {
		return sample(len(x), func(i int) float64 { return 30 * math.Exp(-x[i]/tau) })
	}
	normal := func(n int, mean float64) []float64 {
		return sample(n, func(int) float64 { return mean + rng.NormFloat64() })
	}
	gammas := floats.Span(make([]float64, 31), -1.5, 1.5)
	etas := floats.LogSpan(make([]float64, 30), 1e-5, 0.8)
	z := mat.NewDense(31, 30, sample(31*30, func(i int) float64 { return math.Sqrt(gammas[i/30] + float64(i%30)/10) }))
	ramp := image.NewGray(image.Rect(0, 0, 16, 12))
	for i := range ramp.Pix {
		ramp.SetGray(i%16, i/16, color.Gray{Y: uint8(i)})
	}
	names := []string{"oak", "pine", "rose", "daisy", "sunfish"}
	f := fig.Panels(3,
		fig.Lines(fig.Mean("γ = 0", x, decay(1000), decay(1500)), fig.Series{Name: "η = −0.1", X: x, Y: decay(3000), Style: fig.Dashed}).
			XLabel("Epoch").YLabel("‖ΔW₁‖ of Ŷ, HᵀH").Title("Lines"),
		fig.Line(x, decay(300)).LogY().HLine(1e-5).XLabel("Epoch").YLabel("Loss"),
		fig.Scatter(fig.Series{Name: "a", X: normal(40, 0), Y: normal(40, 0)}, fig.Series{Name: "b", X: normal(5, 3), Y: normal(5, 0), Labels: names}),
		fig.Bars(names, fig.Series{Name: "before", Y: []float64{1, 2, 3, 2, 1}, Low: []float64{0.5, 1, 2, 1, 0.8}, High: []float64{1.5, 3, 4, 3, 1.2}},
			fig.Series{Name: "after", Y: []float64{2, 1, 1, 0.5, math.NaN()}}).YLabel("Score"),
		fig.Histogram(0, fig.Series{Name: "skip", Y: normal(5000, 0)}, fig.Series{Name: "plain", Y: normal(3000, 2)}).XLabel("Weight"),
		fig.Heat(mat.NewDense(5, 5, normal(25, 0))).Names(names, names).ColorLabel("Similarity").Title("Heat"),
		fig.Map(gammas, etas, z).Contours().XLabel("γ").YLabel("η").ColorRange(0, 1.8).Note(0, 0.001, "here"),
		fig.Picture(ramp).Title("Picture"),
		fig.Heat(mat.NewDense(15, 32, normal(15*32, 5))),
	).Letters().Title("Building blocks")
	img := drawn(t, "blocks", f)
	if width, height := f.Size(); img.Bounds().Dx() != int(math.Round(width*192)) || img.Bounds().Dy() != int(math.Round(height*192)) {
		t.Errorf("a figure of %g × %g inches has %v pixels", width, height, img.Bounds().Size())
	}
}
