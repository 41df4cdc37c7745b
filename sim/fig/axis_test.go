package fig

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot"
)

func TestTicks(t *testing.T) {
	for want, ticks := range map[string][]plot.Tick{
		"0 5000 10000":           autoTicks{most: 3}.Ticks(-200, 10200),
		"−0.2 0 0.2":             autoTicks{most: 4}.Ticks(-0.3, 0.3),
		"1.0001 1.0002 1.0003":   autoTicks{most: 3}.Ticks(1.00005, 1.00031),
		"0 5×10⁻⁸ 10⁻⁷ 1.5×10⁻⁷": autoTicks{most: 4}.Ticks(0, 1.6e-7),
		"10⁻³⁰ 10⁻²⁰ 10⁻¹⁰ 10⁰":  autoTicks{most: 4, log: true}.Ticks(1e-31, 40),
		"0.5 1 2 5 10":           autoTicks{most: 5, log: true}.Ticks(0.45, 11),
		"0 −0.1 −0.001 0.05":     rankTicks{-0.1, -0.001, 0, 0.05}.atMost(5),
		"1.0001 1.0002":          rankTicks{1.0001, 1.0002}.atMost(5),
		"−1 0 1":                 rankTicks(floats.Span(make([]float64, 76), -1.5, 1.5)).atMost(4),
		"1 0.1 0.01 0.001":       rankTicks(floats.LogSpan(make([]float64, 20), 1e-3, 1)).atMost(5),
	} {
		var labels []string
		for _, tick := range slices.DeleteFunc(ticks, plot.Tick.IsMinor) {
			labels = append(labels, tick.Label)
		}
		if got := strings.Join(labels, " "); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestContourOfAConeIsACircle(t *testing.T) {
	m := mat.NewDense(21, 31, nil)
	m.Apply(func(i, j int, _ float64) float64 { return math.Hypot(float64(i-10), float64(j-15)) }, m)
	var length float64
	for _, s := range newHeat(m).panel.heat.contour(7.5) {
		length += math.Hypot(s[0][0]-s[1][0], s[0][1]-s[1][1])
		if radius := math.Hypot(s[0][0]-15, s[0][1]-10); math.Abs(radius-7.5) > 0.03 {
			t.Fatalf("a point lies at radius %g", radius)
		}
	}
	if want := 2 * math.Pi * 7.5; math.Abs(length-want) > 0.01*want {
		t.Errorf("the contour is %g long, want %g", length, want)
	}
}

func TestHistogramCounts(t *testing.T) {
	f := Histogram(2, Series{Y: []float64{0, 0.4, 0.6, 1, 1, math.NaN(), math.Inf(1)}})
	if got := f.panel.layers[0].(*bars).Y; !slices.Equal(got, []float64{2, 3}) {
		t.Errorf("got %v", got)
	}
}
