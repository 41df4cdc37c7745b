package fig

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot/vg"

	"rulelab/sim"
	"rulelab/sim/dataset"
	"rulelab/sim/metric"
)

// Data draws a data set's targets, with a row for each feature and a column for each item.
func Data(ds *dataset.Set) *Figure {
	if err := ds.Check(); err != nil {
		return &Figure{err: err}
	}
	ds = ds.Clone()
	f := Heat(ds.Y).Names(ds.Features, ds.Items).ColorLabel("Target")
	p, h := f.panel, f.panel.heat
	if h.palette != BlueRed {
		h.palette = Blues
	}
	if !slices.ContainsFunc(h.values, func(v float64) bool { return v != 0 && v != 1 }) {
		h.classes, h.noBar = legend{{"absent (0)", swatch{Blues.At(0)}}, {"present (1)", swatch{Blues.At(0.85)}}}, true
	}
	if roomy := vg.Length(11); max(h.rows, h.columns) <= 24 {
		p.sizeCells(max(roomy, p.area.Y/vg.Length(h.rows)))
	}
	return f
}

// Similarity draws the similarity of the final hidden activity between items, over its largest entry.
func Similarity(run *sim.Run) *Figure { return SimilarityAt(run, metric.End) }

// SimilarityAt is [Similarity] at an epoch.
func SimilarityAt(run *sim.Run, epoch int) *Figure {
	return fromOne(run, func() *Figure {
		return similarity(metric.SimilarityAt(run, epoch), run.Data.Items).ColorLabel("Hidden similarity / max")
	})
}

// similarity draws a matrix of items × items over its largest entry. It changes m.
func similarity(m *mat.Dense, items []string) *Figure {
	m.Scale(1/mat.Max(m), m)
	f := Heat(m).Colors(BlueRed).ColorRange(-1, 1).Names(items, items)
	if side := f.panel.area.X; side > 3.6*vg.Inch {
		f.PanelSize(3.6, 3.6)
	}
	return f
}

// Dissimilarity draws a measured dissimilarity matrix beside the run's own, and one against the other,
// as metric.Fit compares them with its default options.
func Dissimilarity(run *sim.Run, measured mat.Matrix) *Figure {
	if isEmpty(measured) {
		return failed("Dissimilarity needs a measured matrix with rows and columns")
	}
	return fromOne(run, func() *Figure {
		own, items := metric.Dissimilarity(metric.Hidden(run), metric.Euclidean), run.Data.Items
		fit := metric.Spearman(own, measured)
		x, y := metric.Pairs(own, measured)
		return Row(
			Heat(measured).Names(items, items).Title("Measured"),
			Heat(own).Names(items, items).Title("Network"),
			Scatter(Series{X: x, Y: y}).XLabel("Network").YLabel("Measured").Title("Spearman’s ρ = "+rounded(fit, 2)),
		).PanelSize(1.7, 1.7)
	})
}

// MDS draws the path of each item's hidden activity through learning, embedded in a plane by metric.MDS.
func MDS(run *sim.Run) *Figure { return mds(run, true) }

// mds names the items at the ends of their paths, or else in a legend.
func mds(run *sim.Run, labelled bool) *Figure {
	return fromOne(run, func() *Figure {
		e := metric.MDS(run)
		f := newPanel().XLabel("MDS 1").YLabel("MDS 2").EqualAxes().PanelSize(2.3, 2.3)
		last := len(e.Epochs) - 1
		for i, item := range e.Items {
			path := Series{X: mat.Col(nil, i, e.X), Y: mat.Col(nil, i, e.Y), Color: itemColor(i, len(e.Items)), Width: 1.1}
			if !labelled && len(e.Items) <= 16 {
				path.Name = item
			}
			f.panel.addCurve(path)
			f.panel.addCurve(Series{X: path.X[last:], Y: path.Y[last:], Color: path.Color, Style: Dots, Width: 2})
		}
		f.panel.x.pad, f.panel.y.pad = 0.07, 0.07
		if labelled {
			f.panel.addCurve(Series{X: e.X.RawRowView(last), Y: e.Y.RawRowView(last), Labels: e.Items, Style: labelsOnly, Color: ink})
		}
		f.panel.fit()
		return f
	})
}

// OneShot draws how a new property of the named item would extend to each item, at every point of learning.
func OneShot(run *sim.Run, item string) *Figure {
	return fromOne(run, func() *Figure {
		curves := metric.OneShotCurves(run, item)
		series := make([]Series, len(curves))
		for i, c := range curves {
			series[i] = Series{Name: c.Name, X: c.Epochs, Y: c.Values, Color: itemColor(i, len(curves))}
		}
		return Lines(series...).HLine(0).XLabel("Epoch").YLabel(fmt.Sprintf("Projection from %s", shorten(item)))
	})
}

// OneShotSimilarity draws metric.OneShotSimilarity over its largest entry.
func OneShotSimilarity(run *sim.Run, epoch, properties int) *Figure {
	return fromOne(run, func() *Figure {
		return similarity(metric.OneShotSimilarity(run, epoch, properties), run.Data.Items).ColorLabel("Output similarity / max")
	})
}
