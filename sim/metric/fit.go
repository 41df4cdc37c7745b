package metric

import (
	"cmp"
	"math"
	"reflect"
	"slices"

	"gonum.org/v1/gonum/mat"

	"rulelab/sim"
	"rulelab/sim/dataset"
	"rulelab/sim/portable"
)

// FitOptions say how a network is compared with a measurement.
type FitOptions struct {
	// Items names the rows of the measured matrix, which may then be any of the data's items in any order.
	// A matrix from dataset.LoadMatrix knows its own. Any other has by default all the items, in the data's order.
	Items []string
	// Layer counts hidden layers from 1. The default is the last.
	Layer int
	// Distance between the network's patterns. The default is Euclidean.
	Distance Distance
	// Compare is [Pearson], [Cosine] or the default, [Spearman].
	Compare func(a, b mat.Matrix) float64
}

var comparisons = map[string]func(a, b mat.Matrix) float64{"Pearson": Pearson, "Spearman": Spearman, "Cosine": Cosine}

// method returns the name of o.Compare, or nothing if it is the user's own.
func (o FitOptions) method() string {
	if o.Compare == nil {
		return "Spearman"
	}
	for name, compare := range comparisons {
		if reflect.ValueOf(compare).Pointer() == reflect.ValueOf(o.Compare).Pointer() {
			return name
		}
	}
	return ""
}

// Distances returns a run's final dissimilarity matrix as [Fit] sees it, with the names of its items: those of o.Items,
// or all. Patterns that agree to eight digits, or to five in a run with Float32, are at a distance of zero.
// With Float32, distances that agree to five digits of the largest are equal.
func Distances(run *sim.Run, o FitOptions) *mat.Dense {
	if check(run); o.Layer == 0 || run.Data.Lengths != nil {
		needPatterns(run)
	}
	activity, names := Activity(run, cmp.Or(o.Layer, run.HiddenLayers()), End), run.Data.Items
	if o.Items != nil {
		activity, names = columns(activity, match(names, o.Items)), o.Items
	}
	distances := newPatterns(activity, o.Distance, resolution(run, 1e-8)).dissimilarity()
	if run.Options.Float32 { // in float64 the comparisons know the ties
		joinTies(distances, o.Distance)
	}
	return dataset.WithItems(distances, names)
}

// Fit returns a metric that says how well a run's final [Distances] agree with
// a measured dissimilarity matrix. Map it in a sweep to see which rules fit the data.
// The fit is NaN if the network leaves a measured pair undefined, or if its distances are only rounding error.
// It panics on a matrix whose diagonal shows that it holds similarities; see [Opposite].
func Fit(measured mat.Matrix, o FitOptions) func(*sim.Run) float64 {
	if n, cols := measured.Dims(); n != cols {
		misuse("a dissimilarity matrix is square, and this one is %d×%d", n, cols)
	}
	return MeanFit([]*mat.Dense{dataset.WithItems(mat.DenseCopyOf(measured), dataset.ItemsOf(measured))}, o)
}

// MeanFit is the mean [Fit] to several subjects' matrices, which is the number to hold against their [NoiseCeiling].
func MeanFit(subjects []*mat.Dense, o FitOptions) func(*sim.Run) float64 {
	return newMeasured(subjects, o.Items).fit(o)
}

func (m measured) fit(o FitOptions) func(*sim.Run) float64 {
	f := fit{Items: m.items, Layer: o.Layer, Distance: o.Distance, Compare: o.method()}
	for _, subject := range m.subjects {
		encoded, err := subject.MarshalBinary()
		if err != nil {
			panic(err)
		}
		f.Subjects = append(f.Subjects, encoded)
	}
	if f.Compare == "" {
		return f.metric(o.Compare)
	}
	return portableFit(f)
}

// distances returns the run's matrix for the measured items.
func (m measured) distances(run *sim.Run, o FitOptions) *mat.Dense {
	if items := len(run.Data.Items); m.items == nil && items != m.size() {
		misuse("the measured matrix has %d items and the data have %d; name them in FitOptions.Items", m.size(), items)
	}
	o.Items = m.items
	return Distances(run, o)
}

// A fit is the arguments of MeanFit, in a form that can key stored results and travel to a cluster.
type fit struct {
	Subjects [][]byte // JSON has no NaN
	Items    []string
	Layer    int
	Distance Distance
	Compare  string
}

var portableFit = portable.Recipe("metric.Fit", func(f fit) func(*sim.Run) float64 {
	return f.metric(comparisons[f.Compare])
})

func (f fit) metric(compare func(a, b mat.Matrix) float64) func(*sim.Run) float64 {
	m := measured{items: f.Items}
	var values [][]float64
	for _, encoded := range f.Subjects {
		var subject mat.Dense
		if err := subject.UnmarshalBinary(encoded); err != nil {
			panic(err)
		}
		m.subjects, values = append(m.subjects, &subject), append(values, pairValues(&subject))
	}
	return func(run *sim.Run) float64 {
		if check(run); f.Layer == 0 && run.HiddenLayers() == 0 {
			return math.NaN()
		}
		own := m.distances(run, FitOptions{Layer: f.Layer, Distance: f.Distance})
		predicted := pairValues(own)
		if slices.ContainsFunc(values, func(subject []float64) bool { return !covers(predicted, subject) }) {
			return math.NaN()
		}
		var sum float64
		for _, subject := range m.subjects {
			sum += compare(own, subject)
		}
		return sum / float64(len(m.subjects))
	}
}

// covers reports whether a model has a value for every pair that was measured.
func covers(model, measured []float64) bool {
	return slices.EqualFunc(model, measured, func(u, v float64) bool { return !math.IsNaN(u) || math.IsNaN(v) })
}
