package vision

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"rulelab/sim/vision/internal/features"
	"rulelab/sim/work"
)

// maxPoints is ten times the readouts in the authors' analysis.
const maxPoints = 2700

// Paths are readouts on their way through training, in their first two principal components.
type Paths struct {
	// Names are the cohorts', and Setting covers them all.
	Names   []string
	Setting string
	// Points has a matrix for each learner of each cohort, with a row for the start and for the end of each stage.
	Points [][]*mat.Dense
	// Shares are the two components' shares of the variance.
	Shares [2]float64
}

// Trajectories projects the learners' readouts, at the start and after each
// stage, on their first two principal components. As in the study, each weight
// is first standardised over all those readouts. Diverged learners are left out.
func Trajectories(cohorts ...*Cohort) (*Paths, error) {
	p, all := &Paths{Points: make([][]*mat.Dense, len(cohorts))}, new(Cohort)
	for _, c := range cohorts {
		if err := c.check(); err != nil {
			return nil, err
		}
		p.Names, all.Learners = append(p.Names, c.Name), append(all.Learners, c.Learners...)
	}
	p.Setting = all.Setting()
	rows, err := allReadouts(all.Learners)
	if err != nil {
		return nil, err
	}
	task := work.Start(all.Learners[0].Options.Context, "Finding principal components",
		int64(len(rows[0])+features.Slab-1)/features.Slab)
	defer task.End()
	gram, err := features.InnerProducts(task.Context(), rows, nil, func(rows [][]float32) {
		standardise(rows)
		task.Add(1)
	})
	if err != nil {
		return nil, err
	}
	var eigen mat.EigenSym
	// gonum cannot be interrupted, and takes many seconds over thousands of rows, so it may be left to finish alone.
	err = work.Await(task.Context(), func() error {
		if !eigen.Factorize(mat.NewSymDense(len(rows), gram.RawMatrix().Data), true) {
			return errors.New("vision: the readouts have no principal components")
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	var vectors mat.Dense
	eigen.VectorsTo(&vectors)
	values, points := eigen.Values(nil), mat.NewDense(len(rows), 2, nil)
	for k := range 2 {
		last := len(rows) - 1 - k
		scores, variance := mat.Col(nil, last, &vectors), max(values[last], 0)
		// The sign of a component is arbitrary; this one makes paths lead right and up.
		floats.Scale(math.Copysign(math.Sqrt(variance), scores[len(scores)-1]-scores[0]), scores)
		points.SetCol(k, scores)
		p.Shares[k] = variance / floats.Sum(values)
	}
	row := 0
	for i, c := range cohorts {
		for _, l := range c.Learners {
			if !l.Diverged {
				p.Points[i] = append(p.Points[i], mat.DenseCopyOf(points.Slice(row, row+len(l.readouts)+1, 0, 2)))
				row += len(l.readouts) + 1
			}
		}
	}
	return p, nil
}

func allReadouts(learners []*Learner) (rows [][]float32, err error) {
	learners = slices.DeleteFunc(slices.Clone(learners), func(l *Learner) bool { return l.Diverged })
	if len(learners) == 0 {
		return nil, errors.New("vision: trajectories need a learner that did not diverge")
	}
	zero := make([]float32, learners[0].net.Units())
	for _, l := range learners {
		if l.net.checksum != learners[0].net.checksum {
			return nil, fmt.Errorf("vision: the readouts of %s and %s weigh different features, "+
				"so they share no components",
				learners[0].Backbone, l.Backbone)
		}
		if len(rows)+len(l.readouts) >= maxPoints {
			return nil, fmt.Errorf("vision: trajectories take at most %d readouts, one for each learner's start and stages",
				maxPoints)
		}
		if rows = append(rows, zero); l.Options.RandomStart {
			rows[len(rows)-1] = l.readout(0)
		}
		for stage := range l.readouts {
			rows = append(rows, l.readout(stage+1))
		}
	}
	return rows, nil
}

// standardise gives each column mean 0 and, unless it is constant, variance 1.
func standardise(rows [][]float32) {
	var mean, scale [features.Slab]float64
	n := float64(len(rows))
	for _, row := range rows {
		for j, w := range row[:features.Slab] {
			mean[j] += float64(w)
		}
	}
	for j := range mean {
		mean[j] /= n
	}
	for _, row := range rows {
		for j, w := range row[:features.Slab] {
			scale[j] += (float64(w) - mean[j]) * (float64(w) - mean[j])
		}
	}
	for j, squares := range scale {
		if squares > 0 {
			scale[j] = math.Sqrt(n / squares)
		}
	}
	for _, row := range rows {
		for j, w := range row[:features.Slab] {
			row[j] = float32((float64(w) - mean[j]) * scale[j])
		}
	}
}
