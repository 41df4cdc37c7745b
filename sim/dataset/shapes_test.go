package dataset_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"rulelab/sim/dataset"
)

func TestSingularValuesFollowClosedForms(t *testing.T) {
	var ring []float64 // the Fourier transform of 1, ½, ¼, ¼, ½
	for k := range 5 {
		angle := 2 * math.Pi * float64(k) / 5
		ring = append(ring, 1+math.Cos(angle)+math.Cos(2*angle)/2)
	}
	slices.Sort(ring)
	slices.Reverse(ring)
	for _, c := range []struct {
		set  *dataset.Set
		want []float64
	}{
		{dataset.Branching(2, 3), []float64{math.Sqrt(10), 2, 1, 1, 1, 1}},
		{dataset.Clusters(3, 2), []float64{2, math.Sqrt(3), 1, 1, 1}},
		{dataset.Ring(5), ring},
		{dataset.Grid(2, 2), []float64{2.25, 0.75, 0.75, 0.25}},
		{dataset.Tree(2).Orthonormal(1), []float64{math.Sqrt(7), math.Sqrt(3), 1, 1}},
		{dataset.Tree(2).Autoencoder(), []float64{7, 3, 1, 1}},
	} {
		if got := modesOf(t, c.set).S; !floats.EqualApprox(got, c.want, 1e-12) {
			t.Errorf("%s: singular values are %v, want %v", c.set, got, c.want)
		}
	}
}

func TestInputOverlaps(t *testing.T) {
	tree := dataset.Tree(3)
	for overlap, s := range map[float64]*dataset.Set{0: tree.Orthonormal(3), 0.3: tree.Correlated(0.3), -1: tree.RandomInputs(5, 3)} {
		var gram mat.Dense
		gram.Mul(s.X.T(), s.X)
		for i := range 8 {
			if next := gram.At(i, (i+3)%8); math.Abs(gram.At(i, i)-1) > 1e-12 || overlap >= 0 && math.Abs(next-overlap) > 1e-12 {
				t.Errorf("%s: item %d has squared length %v and overlap %v", s, i, gram.At(i, i), next)
			}
		}
	}
	if !mat.Equal(tree.Orthonormal(1).X, tree.Orthonormal(1).X) || mat.Equal(tree.Orthonormal(1).X, tree.Orthonormal(2).X) {
		t.Error("the inputs do not follow the seed")
	}
	if !mat.Equal(tree.X, dataset.Tree(3).X) {
		t.Error("a variant changed its original")
	}
}

func TestRumelhart(t *testing.T) {
	s := dataset.Rumelhart()
	var has []string
	for i, feature := range s.Features {
		if s.Y.At(i, slices.Index(s.Items, "canary")) == 1 {
			has = append(has, feature)
		}
	}
	for _, feature := range []string{"bird", "yellow", "sing", "feathers"} {
		if !slices.Contains(has, feature) || slices.Contains(has, "gills") {
			t.Errorf("a canary has %v", has)
		}
	}
	full := dataset.RumelhartRelations()
	if got := fmt.Sprint(s, "; ", full, "; ", full.Items[2]); got != "Rumelhart: 8 items, 8 inputs, 36 features; Rumelhart with relations: 32 items, 12 inputs, 36 features; pine can" {
		t.Error(got)
	}
}

func TestImpossibleSizesPanicAtOnce(t *testing.T) {
	for want, build := range map[string]func(){
		"between 1 and 13": func() { dataset.Tree(40) },
		"at least 2":       func() { dataset.Branching() },
		"limit":            func() { dataset.Grid(1<<30, 1<<30) },
		"positive size":    func() { dataset.Clusters(2, 0) },
		"less than 1":      func() { dataset.Ring(3).Correlated(1) },
	} {
		func() {
			defer func() {
				err, _ := recover().(error)
				wantError(t, err, want)
			}()
			build()
		}()
	}
}

func ExampleTree() {
	ds := dataset.Tree(3)
	fmt.Println(ds)
	fmt.Println(ds.Features[4], ds.Y.RawRowView(4))
	// Output:
	// tree of depth 3: 8 items, 8 inputs, 15 features
	// has petals [0 0 1 1 0 0 0 0]
}
