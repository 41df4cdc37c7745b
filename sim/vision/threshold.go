package vision

import (
	"errors"
	"fmt"
	"math"

	"rulelab/sim/internal/finite"
	"rulelab/sim/vision/internal/psychometric"
	"rulelab/sim/vision/internal/render"
)

// A Psychometric is the share of right answers against the size of the difference, with a fitted curve:
//
//	correct = Φ(0.68 (difference/Threshold)^Slope), with 0.5% of lapses
type Psychometric struct {
	Task Task
	// Differences are those that were shown, in rising order. Correct is the share right of the Trials at each.
	Differences, Correct []float64
	Trials               []int
	// Threshold is the difference at 75% correct. It is +Inf if the largest difference does not get
	// there, and 0 if the smallest is still above it, as for a learner that sees no noise.
	Threshold, Slope float64
}

func newPsychometric(task Task, counts []psychometric.Count) *Psychometric {
	curve := psychometric.Fit(counts)
	p := &Psychometric{Task: task, Threshold: curve.Threshold, Slope: curve.Slope}
	for _, c := range counts {
		p.Differences = append(p.Differences, c.Level)
		p.Correct = append(p.Correct, c.Right/c.Trials)
		p.Trials = append(p.Trials, int(c.Trials))
	}
	return p
}

// FitPsychometric fits the Angle and Correct of any trials, such as a staircase's or a person's.
func FitPsychometric(trials []Trial) (*Psychometric, error) {
	var counts []psychometric.Count
	for i, t := range trials {
		if !(t.Angle > 0) || !finite.Is(t.Angle) {
			return nil, fmt.Errorf("vision: trial %d has the Angle %g, which is not a positive number", i, t.Angle)
		}
		counts = append(counts, psychometric.Count{Level: t.Angle, Right: indicator(t.Correct), Trials: 1})
	}
	if counts = psychometric.Merged(counts); len(counts) < 2 {
		return nil, errors.New("vision: a psychometric function needs trials at two or more angles")
	}
	return newPsychometric(Task{}, counts), nil
}

func indicator(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

// At returns the fitted share of right answers at a difference.
func (p *Psychometric) At(difference float64) float64 {
	return psychometric.Curve{Threshold: p.Threshold, Slope: p.Slope}.At(difference)
}

// String gives the number of trials and the threshold.
func (p *Psychometric) String() string {
	var trials int
	for _, n := range p.Trials {
		trials += n
	}
	return fmt.Sprintf("%d trials%s", trials, describeThreshold(p.Task, p.Threshold))
}

const (
	// minThresholdTrials gives a threshold to within about 30%.
	minThresholdTrials = 40
	// referencesPerBlock is how many references a block of the staircase has. Each is shown with both signs of
	// the difference under the same noise, which halves the images that a given precision takes.
	referencesPerBlock = 4
)

func (o Options) checkThresholds() error {
	if o.Task.kind == folderTask {
		return errors.New("vision: a threshold needs stimuli at any difference, which a folder does not have")
	}
	if o.Tests < minThresholdTrials {
		return fmt.Errorf("vision: a threshold needs Tests to be at least %d, and it is %d",
			minThresholdTrials, o.Tests)
	}
	return nil
}

// psychometrics runs a staircase for each intact learner. Those that come to the same block share its images.
func (t *tester) psychometrics(patch render.Patch) ([]*Psychometric, error) {
	defer t.job.add(int64(t.options.Tests))
	if err := t.options.checkTest(patch, t.learners[0].Angle); err != nil {
		return nil, err
	}
	blocks := blockCache{t, patch, map[block][][]float64{}}
	var all []*Psychometric
	for k, l := range t.learners {
		largest := l.Angle
		for _, trial := range l.Trials {
			largest = max(largest, trial.Angle)
		}
		limit := t.options.Task.limit(patch, largest)
		staircase := psychometric.Staircase{Start: l.Angle, Limit: limit, Trials: t.options.Tests}
		counts, err := staircase.Run(func(n int, level float64) (psychometric.Count, error) {
			return blocks.count(k, n, level)
		})
		if err != nil {
			return nil, err
		}
		all = append(all, newPsychometric(t.options.Task, counts))
	}
	return all, nil
}

// A block is the nth set of images at a signed difference.
type block struct {
	n          int
	difference float64
}

// A blockCache holds the weighed features of the blocks that staircases have asked for.
type blockCache struct {
	*tester
	patch   render.Patch
	weighed map[block][][]float64
}

func (c blockCache) get(b block) (sums [][]float64, err error) {
	if sums, ok := c.weighed[b]; ok {
		return sums, nil
	}
	stimuli, rng := make([]stimulus, referencesPerBlock), stream(c.seed(), forThresholds, uint64(b.n))
	for i := range stimuli {
		trial := c.options.freshPair(c.patch, b.difference, rng.Uint64(), true)
		stimuli[i] = trial.target
		if b.difference == 0 {
			stimuli[i] = trial.reference
		}
	}
	c.weighed[b], err = c.weigh(stimuli, func(int) {})
	return c.weighed[b], err
}

// count returns how an observer does on the nth block of trials, at a level.
func (c blockCache) count(observer, n int, level float64) (psychometric.Count, error) {
	count := psychometric.Count{Level: level}
	references, err := c.get(block{n, 0})
	if err != nil {
		return count, err
	}
	for _, sign := range []float64{1, -1} {
		targets, err := c.get(block{n, sign * level})
		if err != nil {
			return count, err
		}
		for i, target := range targets {
			count.Right += psychometric.Credit(sign * (target[observer] - references[i][observer]))
			count.Trials++
		}
	}
	return count, nil
}

// thresholds returns each intact learner's threshold, or NaN if the options allow none.
func (t *tester) thresholds(patch render.Patch) ([]float64, error) {
	thresholds := make([]float64, len(t.learners))
	if t.options.checkThresholds() != nil {
		t.job.add(int64(t.options.Tests))
		for k := range thresholds {
			thresholds[k] = math.NaN()
		}
		return thresholds, nil
	}
	all, err := t.psychometrics(patch)
	for k, p := range all {
		thresholds[k] = p.Threshold
	}
	return thresholds, err
}

func (t *tester) finalThresholds() error {
	trained, err := t.thresholds(t.options.Stimulus.patch())
	if err != nil {
		return err
	}
	transfer, err := t.thresholds(t.options.transferPatch())
	for k, l := range t.learners {
		if !l.Diverged {
			l.TrainedThreshold, l.TransferThreshold = trained[k], transfer[k]
		}
	}
	return err
}

// Psychometric measures the learner's psychometric function, with any change of the stimuli, by a staircase of
// about Options.Tests trials without learning. The only noise is that of the images, which is fresh in both.
func (l *Learner) Psychometric(change Transfer) (*Psychometric, error) {
	if l == nil || l.net == nil {
		return nil, errUntrained
	}
	if err := l.Options.checkThresholds(); err != nil {
		return nil, err
	}
	result := &Psychometric{Task: l.Options.Task, Threshold: math.NaN(), Slope: math.NaN()}
	err := testAll(l.Options.Context, []*Learner{l}, intact, 1, func(t *tester) error {
		all, err := t.psychometrics(change.of(l.Options.Stimulus.patch()))
		if err == nil {
			result = all[0]
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return result, nil
}
