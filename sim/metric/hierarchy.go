package metric

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"rulelab/sim"
)

const (
	mostExactItems = 5000    // up to here, Hierarchy takes every pair
	sampledPairs   = 1 << 20 // and beyond, this many
)

// Hierarchy says whether the final hidden layer mirrors the task's structure: the correlation, over pairs
// of items, of their distance in the hidden layer with the distance between their targets.
// It measures the pattern, however faint, unless that is only rounding.
// [Breadth] and [SiblingSimilarity] measure its strength.
// Of more than 5,000 items it takes a fixed sample of a million pairs, which is good to about 0.001.
func Hierarchy(run *sim.Run) float64 {
	const rounding = 1e-13
	targets, found := targetPatterns(run, Euclidean)
	if !found {
		return math.NaN()
	}
	activity := Hidden(run)
	if onlyRounding(run, activity) {
		return math.NaN()
	}
	hidden := newPatterns(activity, Euclidean, rounding)
	items := hidden.count()
	var both comoments
	if items <= mostExactItems {
		hidden.rowSteps(items, func(i int) {
			for j := range i {
				both.add(hidden.between(i, j), targets.between(i, j))
			}
		})
		return both.correlation()
	}
	// In a random order, each item is paired with the next few, which are then in the processor's cache.
	order := rand.New(rand.NewPCG(0, 0)).Perm(items)
	hidden.rowSteps(items, func(i int) {
		for ahead := 1; ahead <= sampledPairs/items+1; ahead++ {
			a, b := order[i], order[(i+ahead)%items]
			both.add(hidden.between(a, b), targets.between(a, b))
		}
	})
	return both.correlation()
}

// targetPatterns returns the targets that every item has, if there are any and hidden patterns to hold against them.
func targetPatterns(run *sim.Run, distance Distance) (_ patterns, found bool) {
	if !hasPatterns(run) || !hasTargets(run) {
		return patterns{}, false
	}
	rows, _ := run.Data.Y.Dims()
	whole := slices.DeleteFunc(upTo(rows), func(row int) bool { return floats.HasNaN(run.Data.Y.RawRowView(row)) })
	if len(whole) == 0 {
		return patterns{}, false
	}
	if len(whole) == rows {
		return newPatterns(run.Data.Y, distance, 0), true
	}
	return newPatterns(columns(run.Data.Y.T(), whole).T(), distance, 0), true
}

// comoments gather the correlation of pairs of numbers without keeping them, by Welford's method.
type comoments struct{ n, meanX, meanY, xx, yy, xy float64 }

func (c *comoments) add(x, y float64) {
	c.n++
	dx, dy := x-c.meanX, y-c.meanY
	c.meanX += dx / c.n
	c.meanY += dy / c.n
	c.xx += dx * (x - c.meanX)
	c.yy += dy * (y - c.meanY)
	c.xy += dx * (y - c.meanY)
}

func (c *comoments) correlation() float64 {
	sdX, sdY := math.Sqrt(c.xx/c.n), math.Sqrt(c.yy/c.n)
	if !(sdX > tie*c.meanX && sdY > tie*c.meanY) {
		return math.NaN()
	}
	return min(max(c.xy/c.n/sdX/sdY, -1), 1)
}

// A family is the items that have one and the same target.
type family struct {
	first, size int
	sum         []float64 // of their hidden patterns, each of length 1
}

// SiblingSimilarity is the mean cosine between the final hidden activity of an item and of its siblings:
// the items whose targets are nearest to its own. It is negative if siblings are anticorrelated.
func SiblingSimilarity(run *sim.Run) float64 {
	targets, found := targetPatterns(run, SquaredEuclidean)
	if !found {
		return math.NaN()
	}
	families := familiesOf(targets, Hidden(run))
	alone := 0
	for _, f := range families {
		if f.size == 1 {
			alone++
		}
	}
	if alone*len(families) > mostSquare*mostSquare {
		misuse("finding siblings among %d different targets would take too long, and the limit is %d; "+
			"measure fewer items, as with run.On(ds.Only(…))", len(families), mostSquare)
	}
	var total float64
	distances := make([]float64, len(families))
	targets.rowSteps(len(families), func(i int) {
		f := families[i]
		if size := float64(f.size); size > 1 {
			// The cosines of all ordered pairs add up to the squared length of the sum.
			total += (floats.Dot(f.sum, f.sum) - size) / (size - 1)
			return
		}
		for j, other := range families {
			distances[j] = targets.between(f.first, other.first)
		}
		distances[i] = math.Inf(1)
		nearest := floats.Min(distances)
		var sum, siblings float64
		for j, d := range distances {
			if j != i && d <= nearest*(1+1e-9) {
				sum += floats.Dot(f.sum, families[j].sum)
				siblings += float64(families[j].size)
			}
		}
		total += sum / siblings
	})
	return total / float64(targets.count())
}

func familiesOf(targets patterns, hidden *mat.Dense) []family {
	units, _ := hidden.Dims()
	var families []family
	known, pattern := map[string]int{}, make([]float64, units)
	for item := range targets.count() {
		key := fmt.Sprint(targets.rows.RawRowView(item))
		if _, seen := known[key]; !seen {
			known[key] = len(families)
			families = append(families, family{first: item, sum: make([]float64, units)})
		}
		f := &families[known[key]]
		mat.Col(pattern, item, hidden)
		floats.AddScaled(f.sum, 1/floats.Norm(pattern, 2), pattern)
		f.size++
	}
	return families
}
