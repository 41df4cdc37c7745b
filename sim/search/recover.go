package search

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"rulelab/sim"
	"rulelab/sim/dataset"
	"rulelab/sim/internal/finite"
	"rulelab/sim/rule"
)

// Recover runs a recovery study, which shows what an experiment could tell before it is done. It draws Options.Studies
// known rules from the ranges, simulates noisy data from each, and applies [Infer] to those data.
func Recover(
	ds *dataset.Set, r *rule.Rule, measure func(*sim.Run) []float64, o Options, ranges ...Range,
) (*Recovery, error) {
	return named(recovery(ds, r, measure, o, slices.Clone(ranges)))
}

// A Recovery compares known rules with what was inferred from their data. Treat its fields as read-only.
type Recovery struct {
	Name   string // of the rule
	Ranges []Range
	// Truths has a row for each study and a column for each range. Posteriors has each study's answer.
	Truths     *mat.Dense
	Posteriors []*Posterior
	// Coverage is the share of the studies whose 90% region holds the truth.
	Coverage float64
	// Confusion says what is taken for what, and Labels names its rows and columns. With [Rules],
	// a row gives the shares of one true rule's studies in which each rule was the likeliest.
	// Otherwise it gives the correlation of one parameter's true values with each parameter's estimates.
	// A perfect recovery is the identity either way.
	Confusion *mat.Dense
	Labels    []string
	// Notes say what was confused, and what went wrong and was made good.
	Notes []string
}

func recovery(ds *dataset.Set, r *rule.Rule, measure func(*sim.Run) []float64, o Options, s space) (*Recovery, error) {
	const fewestStudies = 5
	o.Rounds, o.Studies = cmp.Or(o.Rounds, 1), cmp.Or(o.Studies, 100)
	if o.Studies < fewestStudies {
		return nil, fmt.Errorf("Options.Studies is %d, and must be at least %d", o.Studies, fewestStudies)
	}
	l, err := newLab(ds, r, measure, o, s)
	if err != nil {
		return nil, err
	}
	places := newBox(len(s)).draw(o.Studies, l.priors)
	if k := s.rules(); k >= 0 {
		for i, place := range places { // each rule gets an equal share of the studies
			place[k] = s[k].Share(float64(i % len(s[k].Labels)))
		}
	}
	truths, err := l.simulate(places)
	truths = slices.DeleteFunc(truths, func(t simulation) bool { return !slices.ContainsFunc(t.data, finite.Is) })
	if err == nil && len(truths) < fewestStudies {
		err = fmt.Errorf("only %d of %d known rules gave data; try narrower ranges or a lower Rate",
			len(truths), o.Studies)
	}
	var studies []*study
	for _, t := range truths {
		studies = append(studies, &study{observed: t.data})
	}
	if err == nil {
		err = l.conduct(studies)
	}
	if err = l.session.Finish(err); err != nil {
		return nil, err
	}

	rec := &Recovery{Name: l.name, Ranges: s, Truths: mat.NewDense(len(truths), len(s), nil), Notes: l.session.Notes()}
	held := 0
	for i, t := range truths {
		rec.Truths.SetRow(i, s.point(t.place))
		rec.Posteriors = append(rec.Posteriors, l.posterior(studies[i]))
		if rec.Posteriors[i].Contains(rec.Truths.RawRowView(i)...) {
			held++
		}
	}
	rec.Coverage = float64(held) / float64(len(truths))
	if lost := o.Studies - len(truths); lost > 0 {
		rec.Notes = append(rec.Notes, fmt.Sprintf("%d of %d known rules diverged or gave no data, and are left out",
			lost, o.Studies))
	}
	if k := s.rules(); k >= 0 {
		rec.confuseRules(k)
	} else {
		rec.confuseParameters()
	}
	return rec, nil
}

// shares returns the true and the estimated value in each study, as shares of range k.
func (r *Recovery) shares(k int) (truths, estimates []float64) {
	for i, p := range r.Posteriors {
		truths = append(truths, r.Ranges[k].Share(r.Truths.At(i, k)))
		estimates = append(estimates, r.Ranges[k].Share(p.Estimates[k].Value))
	}
	return truths, estimates
}

func (r *Recovery) confuseRules(k int) {
	r.Labels = r.Ranges[k].Labels
	r.Confusion = mat.NewDense(len(r.Labels), len(r.Labels), nil)
	for i, p := range r.Posteriors {
		r.Confusion.RawRowView(int(r.Truths.At(i, k)))[int(p.Estimates[k].Value)]++
	}
	for i, truth := range r.Labels {
		row := r.Confusion.RawRowView(i)
		floats.Scale(1/floats.Sum(row), row)
		for j, share := range row {
			if j != i && share > 0.1 {
				r.Notes = append(r.Notes, fmt.Sprintf("%s is taken for %s in %.0f%% of its studies",
					truth, r.Labels[j], 100*share))
			}
		}
	}
}

func (r *Recovery) confuseParameters() {
	r.Confusion = mat.NewDense(len(r.Ranges), len(r.Ranges), nil)
	chance := 3 / math.Sqrt(float64(len(r.Posteriors)))
	for a, truth := range r.Ranges {
		r.Labels = append(r.Labels, truth.Name)
		truths, _ := r.shares(a)
		for b, other := range r.Ranges {
			_, estimates := r.shares(b)
			correlation := stat.Correlation(truths, estimates, nil)
			r.Confusion.Set(a, b, correlation)
			if a != b && math.Abs(correlation) > chance {
				r.Notes = append(r.Notes, fmt.Sprintf("a change in %s is partly taken for one in %s (r = %.2f)",
					truth.Name, other.Name, correlation))
			}
		}
	}
}

// String gives the coverage, how well each range was recovered, and then the notes.
func (r *Recovery) String() string {
	n := len(r.Posteriors)
	lines := []string{fmt.Sprintf("Recovery of %s in %d simulated studies: the 90%% region holds the truth in %.0f%%",
		r.Name, n, 100*r.Coverage)}
	for k, varied := range r.Ranges {
		determined, right := 0, 0
		for i, p := range r.Posteriors {
			if e := p.Estimates[k]; e.Low <= r.Truths.At(i, k) && r.Truths.At(i, k) <= e.High {
				right++
			}
			if p.Estimates[k].Determined {
				determined++
			}
		}
		line := fmt.Sprintf("%s: determined in %d, and the likeliest is the true one in %d",
			varied.Name, determined, right)
		if varied.Labels == nil {
			truths, estimates := r.shares(k)
			line = fmt.Sprintf("%s: determined in %d, and its interval holds the truth in %d; "+
				"estimates follow the truth with r = %.2f",
				varied.Name, determined, right, stat.Correlation(truths, estimates, nil))
		}
		lines = append(lines, line)
	}
	return strings.Join(append(lines, r.Notes...), "\n")
}
