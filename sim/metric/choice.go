package metric

import (
	"cmp"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"rulelab/sim"
)

// A ChoiceRule turns a network's outputs into the probability of each response:
//
//	P(k) = Lapse/K + (1 − Lapse) · exp(Sharpness · eₖ) / Σⱼ exp(Sharpness · eⱼ)
//
// The evidence e is the output, or its logarithm if that is a probability. The K responses are the data's features.
// A network with one output chooses between its lowest and its highest target.
type ChoiceRule struct {
	// Sharpness is the inverse temperature. At 1, a classifier matches its own probabilities.
	// Zero leaves it free: a likelihood then takes the best for each run, and all else takes 1.
	Sharpness float64
	// Lapse is the share of trials that are answered at random.
	Lapse float64
}

func (c ChoiceRule) check() {
	if !(c.Sharpness >= 0 && c.Lapse >= 0 && c.Lapse <= 1) || math.IsInf(c.Sharpness, 0) {
		misuse("a choice rule has a finite Sharpness of 0 or more and a Lapse from 0 to 1, not %+v", c)
	}
}

// Probabilities returns the probability of each response on each trial, as responses × trials. A trial is
// one presentation of an item, answered just before the network learns from it. They are NaN if the run diverged.
func (c ChoiceRule) Probabilities(run *sim.Run) *mat.Dense {
	c.check()
	p := mat.DenseCopyOf(c.logProbabilities(sessionOf(run)).T())
	p.Apply(func(_, _ int, v float64) float64 { return math.Exp(v) }, p)
	return p
}

// Errors returns the expected error rate in each block of so many trials: the network's learning curve as a subject's
// is measured. A last block that is not whole is left out.
func (c ChoiceRule) Errors(run *sim.Run, block int) []float64 {
	c.check()
	wrong, _ := c.blocks(sessionOf(run), block)
	return wrong
}

// A session is a run's trials, with a row for each and a column for each response.
type session struct {
	responses []string
	evidence  *mat.Dense
	targets   *mat.Dense // largest at the right responses
}

func (s session) trials() int { return s.evidence.RawMatrix().Rows }

func sessionOf(run *sim.Run) session {
	check(run)
	if !hasAnswers(run) || run.Data.Steps > 0 {
		misuse("choices need a network with an output, and items with targets that are not sequences")
	}
	trials := run.Trials
	if run.Classifier() {
		trials = run.TrialLogs
	}
	evidence, targets, err := trials()
	if err != nil {
		panic(err)
	}
	if run.Diverged {
		evidence.Scale(math.NaN(), evidence)
	}
	s := session{responses: run.Data.Features, evidence: mat.DenseCopyOf(evidence.T()),
		targets: mat.DenseCopyOf(targets.T())}
	switch low, high := mat.Min(targets), mat.Max(targets); {
	case len(s.responses) > 1:
	case run.Classifier():
		s.responses, s.targets = []string{"0", "1"}, twoWays(s.targets, 0, 1)
	case low == high:
		misuse("there is nothing to choose between, since the one output's target is always %g", low)
	default:
		s.responses = []string{fmt.Sprint(low), fmt.Sprint(high)}
		s.evidence, s.targets = twoWays(s.evidence, low, high), twoWays(s.targets, low, high)
	}
	return s
}

// leastProbability stands for one that has been rounded to zero.
const leastProbability = 1e-300

// twoWays turns one column into two, which say how near each value is to low and to high.
func twoWays(column *mat.Dense, low, high float64) *mat.Dense {
	both := mat.NewDense(column.RawMatrix().Rows, 2, nil)
	both.Apply(func(trial, response int, _ float64) float64 {
		v := column.At(trial, 0)
		return []float64{high - v, v - low}[response] / (high - low)
	}, both)
	return both
}

// logProbabilities returns a row for each trial.
func (c ChoiceRule) logProbabilities(s session) *mat.Dense {
	var logs mat.Dense
	logs.Scale(cmp.Or(c.Sharpness, 1), s.evidence)
	for trial := range s.trials() {
		row := logs.RawRowView(trial)
		floats.AddConst(-floats.LogSumExp(row), row)
		if c.Lapse > 0 {
			for k, v := range row {
				row[k] = math.Log(c.Lapse/float64(len(row)) + (1-c.Lapse)*math.Exp(v))
			}
		}
	}
	return &logs
}

// blocks returns the probabilities of a wrong and of a right response in each block. Either may be too near 1 to
// give the other.
func (c ChoiceRule) blocks(s session, size int) (wrong, right []float64) {
	if size < 1 || size > s.trials() {
		misuse("a block has from 1 trial to all %d of the run, not %d", s.trials(), size)
	}
	logs, count := c.logProbabilities(s), s.trials()/size
	wrong, right = make([]float64, count), make([]float64, count)
	for trial := range count * size {
		targets := s.targets.RawRowView(trial)
		best := floats.Max(targets)
		for k, log := range logs.RawRowView(trial) {
			if share := math.Exp(log) / float64(size); targets[k] == best {
				right[trial/size] += share
			} else {
				wrong[trial/size] += share
			}
		}
	}
	return wrong, right
}
