package vision

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat/distuv"

	"rulelab/sim/internal/finite"
	"rulelab/sim/metric"
)

// A Cohort is learners that had the same training with different seeds.
type Cohort struct {
	// Name labels the cohort in figures. It starts as the curriculum's.
	Name     string
	Learners []*Learner
}

// Group makes a cohort of learners that were trained one by one.
func Group(learners ...*Learner) *Cohort {
	c := &Cohort{Learners: learners}
	if c.check() == nil {
		c.Name = learners[0].Curriculum.Name
	}
	return c
}

func (c *Cohort) check() error {
	untrained := func(l *Learner) bool { return l == nil || l.net == nil }
	if c == nil || len(c.Learners) == 0 || slices.ContainsFunc(c.Learners, untrained) {
		return errors.New("vision: a cohort needs learners from vision.Train or vision.Study")
	}
	return nil
}

// Setting returns the learners' [Learner.Setting], or all of them if they differ.
func (c *Cohort) Setting() string {
	var settings []string
	for _, l := range c.Learners {
		if !slices.Contains(settings, l.Setting()) {
			settings = append(settings, l.Setting())
		}
	}
	return strings.Join(settings, "; ")
}

// commonSetting is the part of [Learner.Setting] that all the learners share.
func (c *Cohort) commonSetting() string {
	parts := c.Learners[0].settingParts()
	for _, l := range c.Learners {
		parts = slices.DeleteFunc(parts, func(part string) bool { return !slices.Contains(l.settingParts(), part) })
	}
	return strings.Join(parts, ", ")
}

// Measure returns f of each learner.
func (c *Cohort) Measure(f func(*Learner) float64) Sample {
	var s Sample
	for _, l := range c.Learners {
		s = append(s, f(l))
	}
	return s
}

// sound returns the learners that did not diverge.
func (c *Cohort) sound() []*Learner {
	return slices.DeleteFunc(slices.Clone(c.Learners), func(l *Learner) bool { return l.Diverged })
}

// TestAngle returns the angle of the learners' final tests, or 0 if all diverged. If they did not take the same
// tests, which can only happen in a cohort that you put together, it returns an error.
func (c *Cohort) TestAngle() (float64, error) {
	if err := c.check(); err != nil {
		return 0, err
	}
	var angle float64
	sound := c.sound()
	for _, l := range sound {
		if angle = sound[0].Angle; l.Angle != angle {
			return 0, fmt.Errorf("vision: the cohort's learners were tested at %s and at %s, so their scores "+
				"cannot be averaged; cohort.At(angle) tests all at one",
				sound[0].Options.Task.Format(angle), l.Options.Task.Format(l.Angle))
		}
		if !sameTest(sound[0], l) {
			return 0, errors.New("vision: the cohort's learners were tested on different stimuli, " +
				"so their scores cannot be averaged")
		}
	}
	return angle, nil
}

// tested is [Cohort.Measure] for what depends on the test.
func (c *Cohort) tested(f func(*Learner) float64) Sample {
	if _, err := c.TestAngle(); err != nil && len(c.Learners) > 0 {
		panic(err)
	}
	return c.Measure(f)
}

// Specificity returns each learner's specificity index.
// Like the four methods after it, it panics with the error of [Cohort.TestAngle], if there is one.
func (c *Cohort) Specificity() Sample {
	return c.tested(func(l *Learner) float64 { return l.Specificity })
}

// Accuracy returns each learner's Score.Accuracy at transfer.
func (c *Cohort) Accuracy() Sample {
	return c.tested(func(l *Learner) float64 { return l.Transfer.Accuracy })
}

// Correct returns each learner's share of right answers at transfer.
func (c *Cohort) Correct() Sample {
	return c.tested(func(l *Learner) float64 { return l.Transfer.Correct })
}

// DPrime returns each learner's d′ at transfer.
func (c *Cohort) DPrime() Sample {
	return c.tested(func(l *Learner) float64 { return l.Transfer.DPrime })
}

// Threshold returns each learner's threshold at transfer.
func (c *Cohort) Threshold() Sample {
	return c.tested(func(l *Learner) float64 { return l.TransferThreshold })
}

// String gives the setting, and the spread of the results.
func (c *Cohort) String() string {
	head := fmt.Sprintf("%s on %s", c.Name, c.Setting())
	if _, err := c.TestAngle(); err != nil {
		return fmt.Sprintf("%s: %v", head, err)
	}
	return fmt.Sprintf("%s: specificity %v\n  at transfer: correct %v, d′ %v%s", head,
		c.Specificity(), c.Correct(), c.DPrime(), describeThresholds(c.Learners[0].Options.Task, c.Threshold()))
}

func describeThresholds(task Task, thresholds Sample) string {
	if defined(thresholds) == 0 {
		return ""
	}
	never := func(x float64) bool { return math.IsInf(x, 1) }
	reached := slices.DeleteFunc(slices.Clone(thresholds), never)
	text := ", threshold " + reached.String()
	if defined(reached) == len(reached) {
		text += task.suffix()
	}
	switch len(reached) {
	case len(thresholds):
		return text
	case 0:
		return ", never 75% right"
	}
	return fmt.Sprintf("%s (not reached by %d of %d)", text, len(thresholds)-len(reached), len(thresholds))
}

// A Sample is one number for each seed. Its statistics leave out NaN, which a diverged run gives.
type Sample = metric.Sample

func defined(s Sample) int { return len(slices.DeleteFunc(slices.Clone(s), math.IsNaN)) }

// Welch tests whether two samples have the same mean, without assuming equal
// variances. It returns t, positive if a's mean is larger, and the two-sided p-value.
func Welch(a, b Sample) (t, p float64) {
	na, nb := float64(defined(a)), float64(defined(b))
	va, vb := a.SD()*a.SD()/na, b.SD()*b.SD()/nb
	t = (a.Mean() - b.Mean()) / math.Sqrt(va+vb)
	freedom := (va + vb) * (va + vb) / (va*va/(na-1) + vb*vb/(nb-1))
	if !finite.Is(freedom) {
		return t, math.NaN()
	}
	return t, 2 * distuv.StudentsT{Sigma: 1, Nu: freedom}.CDF(-math.Abs(t))
}
