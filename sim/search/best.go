package search

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"rulelab/sim"
	"rulelab/sim/internal/engine"
	"rulelab/sim/internal/finite"
	"rulelab/sim/internal/training"
	"rulelab/sim/rule"
)

// A Trial is one point that a search tried.
type Trial struct {
	// Values are in the order of the ranges.
	Values []float64
	// Score is the mean of the user's function over the seeds. It is NaN if a run diverged.
	Score float64
	// Learned is the mean share of the first loss that training removed.
	Learned float64
}

func trialOf(point []float64, outcomes []engine.Outcome) Trial {
	t := Trial{Values: point}
	for _, o := range outcomes {
		score := math.NaN()
		if !o.Diverged {
			score = slices.Concat(o.Values...)[0]
		}
		t.Score += score / float64(len(outcomes))
		t.Learned += o.Learned / float64(len(outcomes))
	}
	return t
}

func (t Trial) defined() bool { return finite.Is(t.Score) }

// cost is lower the better a trial is.
func (t Trial) cost(highest bool) float64 {
	switch {
	case !t.defined():
		return math.Inf(1)
	case highest:
		return -t.Score
	}
	return t.Score
}

// A Best is the answer of a search. Treat its fields as read-only.
type Best struct {
	// Values are the best that were found, in the order of the ranges. Score and Learned are as in a [Trial].
	Values  []float64
	Score   float64
	Learned float64
	// Flat names the parameters that hardly change the score, whose best values therefore mean little.
	Flat []string
	// Notes say what to know before trusting the answer, and what went wrong and was made good.
	Notes []string

	Name    string // of the rule
	Highest bool
	Ranges  []Range
	Seeds   []int64
	// Trials are all the points that were tried.
	Trials []Trial

	rule *rule.Rule
	plan *training.Plan
}

// from returns a copy of the empty b that holds the best of the trials, or nil if none has a score.
func (b Best) from(trials []Trial) *Best {
	best, ok := bestOf(trials, b.Highest)
	if !ok {
		return nil
	}
	b.Values, b.Score, b.Learned, b.Trials = slices.Clone(best.Values), best.Score, best.Learned, trials
	if note := training.Unlearned(best.Learned); note != "" {
		learners := slices.DeleteFunc(slices.Clone(trials), func(t Trial) bool {
			return training.Unlearned(t.Learned) != ""
		})
		if next, ok := bestOf(learners, b.Highest); ok {
			note += fmt.Sprintf("; the best tried that has is %s, with a score of %.4g",
				b.describe(next.Values), next.Score)
		}
		b.Notes = append(b.Notes, "the best network "+note)
	}
	for k, r := range b.Ranges {
		if share := r.Share(b.Values[k]); min(share, 1-share) < 0.005 {
			b.Notes = append(b.Notes, fmt.Sprintf("the best %s is at the end of its range, "+
				"and a better may lie beyond", r.Name))
		}
	}
	return &b
}

func bestOf(trials []Trial, highest bool) (Trial, bool) {
	if !slices.ContainsFunc(trials, Trial.defined) {
		return Trial{}, false
	}
	return slices.MinFunc(trials, func(a, b Trial) int { return cmp.Compare(a.cost(highest), b.cost(highest)) }), true
}

var errOtherKind = errors.New("search: this search's runs are not those of sim.Train; " +
	"train its Values with their own package")

// Rule returns the rule with its best parameters. A best "rate" or "scale" belongs to [Best.Run]'s options instead.
func (b *Best) Rule() (*rule.Rule, error) {
	if b.plan == nil {
		return nil, errOtherKind
	}
	r, params := b.rule, b.plan.Setups[0].Params()
	for k, varied := range b.Ranges {
		if _, ok := params[varied.Name]; ok {
			r = r.With(varied.Name, b.Values[k])
		}
	}
	return r, nil
}

// Equation returns the best rule as text and as LaTeX, if it is a [rule.Polynomial]. Otherwise both are empty.
func (b *Best) Equation() (text, latex string) {
	if b.plan == nil || b.Name != rule.Polynomial().Name() {
		return "", ""
	}
	coefficients := b.plan.Setups[0].Params()
	for k, varied := range b.Ranges {
		if _, ok := coefficients[varied.Name]; ok {
			coefficients[varied.Name] = b.Values[k]
		}
	}
	return rule.PolynomialEquation(coefficients)
}

// Run trains again the run at the best values, with the first seed.
func (b *Best) Run() (*sim.Run, error) {
	if b.plan == nil {
		return nil, errOtherKind
	}
	return b.plan.Train(b.Values, b.Seeds[0])
}

func (b *Best) describe(values []float64) string {
	parts := make([]string, len(values))
	for k, r := range b.Ranges {
		parts[k] = fmt.Sprintf("%s = %.4g", r.Name, values[k])
	}
	return strings.Join(parts, ", ")
}

// String gives the best values and their score, and then the notes.
func (b *Best) String() string {
	extreme := "lowest"
	if b.Highest {
		extreme = "highest"
	}
	summary := fmt.Sprintf("%s: the %s score of %d points is %.4g, at %s",
		b.Name, extreme, len(b.Trials), b.Score, b.describe(b.Values))
	if equation, _ := b.Equation(); equation != "" {
		summary += "\n" + equation
	}
	return strings.Join(append([]string{summary}, b.Notes...), "\n")
}
