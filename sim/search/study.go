package search

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"rulelab/sim/internal/finite"
	"rulelab/sim/search/internal/abc"
)

// fewestSimulations is the least from which a posterior is estimated.
const fewestSimulations = 50

// A box is the part of the ranges that a study still thinks possible, as shares of them.
type box struct{ low, high []float64 }

func newBox(dims int) box { return box{make([]float64, dims), slices.Repeat([]float64{1}, dims)} }

func (b box) draw(n int, random *rand.Rand) [][]float64 {
	places := make([][]float64, n)
	for i := range places {
		for k, low := range b.low {
			places[i] = append(places[i], low+random.Float64()*(b.high[k]-low))
		}
	}
	return places
}

func (b box) holds(place []float64) bool {
	for k, share := range place {
		if share < b.low[k] || share > b.high[k] {
			return false
		}
	}
	return true
}

// A study is the inference from one data set. Its simulations are spread evenly over its box, as the prior is.
type study struct {
	observed    []float64
	box         box
	simulations []simulation

	// The posterior so far: a sample of places, and the simulations from which they come.
	sample  *mat.Dense
	nearest []simulation
	// columns are the measurements that were observed, and units the noise in each.
	columns []int
	units   []float64
}

// update finds the posterior from the simulations so far.
func (s *study) update(ranges space) error {
	s.columns = nil
	for j, v := range s.observed {
		if finite.Is(v) {
			s.columns = append(s.columns, j)
		}
	}
	usable := slices.DeleteFunc(slices.Clone(s.simulations), func(sim simulation) bool {
		return sim.data == nil || slices.ContainsFunc(s.columns, func(j int) bool {
			return !finite.Is(sim.data[j] + sim.again[j])
		})
	})
	if len(usable) < fewestSimulations {
		return fmt.Errorf("only %d of %d simulations neither diverged nor had an undefined measurement, "+
			"and %d are needed; try narrower ranges, a lower Rate or more Runs",
			len(usable), len(s.simulations), fewestSimulations)
	}
	s.units = noiseLevels(usable, s.columns)
	table := abc.Table{
		Places: mat.NewDense(len(usable), len(ranges), nil), Data: mat.NewDense(len(usable), len(s.columns), nil),
	}
	for i, sim := range usable {
		table.Places.SetRow(i, sim.place)
		table.Data.SetRow(i, s.scaled(sim.data))
	}
	for _, r := range ranges {
		table.Classes = append(table.Classes, len(r.Labels))
	}
	// The sample must be a small part of the table, and of each rule's share of it.
	size := min(max(len(usable)/8, fewestSimulations), 400)
	if k := ranges.rules(); k >= 0 {
		size = min(size, max(len(usable)/(4*table.Classes[k]), 20))
	}
	var rows []int
	s.sample, rows = table.Posterior(s.scaled(s.observed), size)
	s.nearest = nil
	for _, row := range rows {
		s.nearest = append(s.nearest, usable[row])
	}
	return nil
}

// noiseLevels estimates the noise in each of the columns. One that has little or none counts
// as having a thousandth of its spread over the simulations.
func noiseLevels(simulations []simulation, columns []int) []float64 {
	n := len(simulations)
	levels, changes, values := make([]float64, len(columns)), make([]float64, n), make([]float64, n)
	for c, j := range columns {
		for i, s := range simulations {
			changes[i], values[i] = math.Abs(s.data[j]-s.again[j]), s.data[j]
		}
		slices.Sort(changes)
		slices.Sort(values)
		levels[c] = max(changes[n*9/10]/2.33, (values[n*9/10]-values[n/10])/1000) // for normal noise, its SD
		if levels[c] == 0 {
			levels[c] = max(math.Abs(values[n/2])/1000, 1e-100)
		}
	}
	return levels
}

func (s *study) scaled(data []float64) []float64 {
	scaled := make([]float64, len(s.columns))
	for c, j := range s.columns {
		scaled[c] = data[j] / s.units[c]
	}
	return scaled
}

// narrow shrinks the box to the posterior, with a wide margin, and drops the simulations outside it.
func (s *study) narrow(ranges space) {
	const margin = 0.3
	next := box{slices.Clone(s.box.low), slices.Clone(s.box.high)}
	for k, r := range ranges {
		if shares := mat.Col(nil, k, s.sample); r.Labels == nil {
			low, high := floats.Min(shares), floats.Max(shares)
			low, high = max(next.low[k], low-margin*(high-low)), min(next.high[k], high+margin*(high-low))
			if low < high {
				next.low[k], next.high[k] = low, high
			}
		}
	}
	s.box = next
	s.simulations = slices.DeleteFunc(slices.Clone(s.simulations), func(sim simulation) bool {
		return !next.holds(sim.place)
	})
}

const misfitNote = "no simulation came as near to the observed data as the simulations come to each other, " +
	"so the rules in these ranges, with this noise, did not produce them; the region is only where they miss least"

// misfit reports whether the observed data lie further from the nearest simulations than those do from each other.
func (s *study) misfit() bool {
	var data [][]float64
	for _, sim := range s.nearest {
		data = append(data, s.scaled(sim.data))
	}
	gap := func(from []float64, self int) float64 {
		least := math.Inf(1)
		for i, to := range data {
			if i != self {
				least = min(least, floats.Distance(from, to, 2))
			}
		}
		return least
	}
	gaps := make([]float64, min(len(data), 60))
	for k := range gaps {
		i := k * len(data) / len(gaps)
		gaps[k] = gap(data[i], i)
	}
	slices.Sort(gaps)
	usual, wide := gaps[len(gaps)/2], gaps[len(gaps)*19/20]
	return gap(s.scaled(s.observed), -1) > max(wide+2*(wide-usual), 4) // within 4 SDs of noise is never a misfit
}
