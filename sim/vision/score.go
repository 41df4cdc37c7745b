package vision

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"rulelab/sim/internal/finite"
	"rulelab/sim/vision/internal/psychometric"
	"rulelab/sim/vision/internal/render"
)

// A Score is the result of a test without learning. Loss and Accuracy reward confidence, and so improve
// when a readout is merely scaled up. Correct and DPrime do not change.
type Score struct {
	// Loss is the mean cross-entropy.
	Loss float64
	// Accuracy is the chance of a correct answer when Gaussian noise of SD 0.3
	// is added to p, as in the study. It is at most 0.952.
	Accuracy float64
	// Correct is the share of trials in which p is on the right side of one half. Exactly one half counts as a guess.
	Correct float64
	// DPrime is d′: the distance between the mean log odds of the two kinds of target, in their standard deviation.
	// It is measured on the log odds and not on the answers, so it goes on rising once all of those are right.
	// It is NaN with fewer than 4 trials.
	DPrime float64
}

var noScore = Score{math.NaN(), math.NaN(), math.NaN(), math.NaN()}

// String gives the share correct, d′ and the loss.
func (s Score) String() string {
	if math.IsNaN(s.DPrime) {
		return fmt.Sprintf("%.1f%% correct, loss %.3g", 100*s.Correct, s.Loss)
	}
	return fmt.Sprintf("%.1f%% correct, d′ %.2f, loss %.3g", 100*s.Correct, s.DPrime, s.Loss)
}

// newScore takes the log odds of trials whose differences are in turn positive and negative.
func newScore(odds []float64) (s Score) {
	var bySign [2][]float64
	for i, x := range odds {
		margin := signed(x, i%2 == 0)
		s.Loss += crossEntropy(margin)
		s.Accuracy += distuv.UnitNormal.CDF((sigmoid(margin) - 0.5) / decisionNoise)
		s.Correct += psychometric.Credit(margin)
		bySign[i%2] = append(bySign[i%2], x)
	}
	n := float64(len(odds))
	return Score{s.Loss / n, s.Accuracy / n, s.Correct / n, psychometric.DPrime(bySign[0], bySign[1])}
}

// specificity is the index that [History] describes.
func specificity(trained, transfer Score) float64 {
	// The margin keeps the rounding of a mean of ln 2 from passing for learning.
	if learned := math.Ln2 - trained.Loss; learned > 1e-12 {
		return (transfer.Loss - trained.Loss) / learned
	}
	return math.NaN()
}

// testStimuli returns a test's targets, in turn positive and negative,
// and either a reference for each of them or one for each learner.
func (t *tester) testStimuli(patch render.Patch, angle float64) (targets, references []stimulus) {
	o, rng := t.options, stream(t.seed(), forTests, 0)
	for i := range o.Tests {
		trial := o.freshPair(patch, signed(angle, i%2 == 0), rng.Uint64(), true)
		targets, references = append(targets, trial.target), append(references, trial.reference)
	}
	if o.freshReferences() {
		return targets, references
	}
	references = nil
	for _, l := range t.learners {
		reference := l.reference(len(l.Curriculum.Stages) - 1)
		if reference.patch != patch {
			reference = stimulus{patch: patch, seed: stream(l.Options.Seed, forTests, 1).Uint64()}
		}
		references = append(references, reference)
	}
	return targets, references
}

// odds returns each observer's log odds on each trial of a test.
func (t *tester) odds(patch render.Patch, angle float64) ([][]float64, error) {
	if err := t.options.checkTest(patch, angle); err != nil {
		return nil, err
	}
	targets, references := t.testStimuli(patch, angle)
	ofTargets, err := t.weigh(targets, func(n int) { t.job.add(int64(n)) })
	if err != nil {
		return nil, err
	}
	ofReferences, err := t.weigh(references, func(int) {})
	if err != nil {
		return nil, err
	}
	odds := make([][]float64, len(ofTargets[0]))
	for observer := range odds {
		for trial, target := range ofTargets {
			reference := observer / len(t.lesions)
			if t.options.freshReferences() {
				reference = trial
			}
			odds[observer] = append(odds[observer], target[observer]-ofReferences[reference][observer])
		}
	}
	return odds, nil
}

// scores returns each observer's score on a test.
func (t *tester) scores(patch render.Patch, angle float64) (scores []Score, err error) {
	odds, err := t.odds(patch, angle)
	for _, each := range odds {
		scores = append(scores, newScore(each))
	}
	return scores, err
}

// finalScores gives intact learners their two scores at their Angle.
func (t *tester) finalScores() error {
	angle := t.learners[0].Angle
	trained, err := t.odds(t.options.Stimulus.patch(), angle)
	if err != nil {
		return err
	}
	transfer, err := t.scores(t.options.transferPatch(), angle)
	if err != nil {
		return err
	}
	for k, l := range t.learners {
		l.Trained, l.Transfer = newScore(trained[k]), transfer[k]
		l.Specificity = specificity(l.Trained, l.Transfer)
		// Only a test can show that the last step blew up.
		if slices.ContainsFunc(trained[k], l.blewUp) {
			l.Diverged = true
			l.markUntested()
		}
	}
	return nil
}

var errUntrained = errors.New("vision: the learner must come from vision.Train, vision.Study or vision.Load")

// Test runs another test without learning, at any angle and with any change of the stimuli. Transfer{} is no change.
func (l *Learner) Test(angle float64, change Transfer) (Score, error) {
	if l == nil || l.net == nil {
		return noScore, errUntrained
	}
	score := noScore
	err := testAll(l.Options.Context, []*Learner{l}, intact, 1, func(t *tester) error {
		scores, err := t.scores(change.of(l.Options.Stimulus.patch()), angle)
		if err == nil {
			score = scores[0]
		}
		return err
	})
	return score, err
}

// At returns a copy of the cohort in which every learner has taken its two final tests at the given angle.
func (c *Cohort) At(angle float64) (*Cohort, error) {
	if err := c.check(); err != nil {
		return nil, err
	}
	return c.at(c.Learners[0].Options.Context, angle)
}

func (c *Cohort) at(ctx context.Context, angle float64) (*Cohort, error) {
	result, changed := &Cohort{Name: c.Name}, []*Learner{}
	for _, l := range c.Learners {
		copied := *l
		if !l.Diverged && l.Angle != angle {
			copied.Angle, changed = angle, append(changed, &copied)
		}
		result.Learners = append(result.Learners, &copied)
	}
	if len(changed) == 0 {
		return result, nil
	}
	if err := testAll(ctx, changed, intact, 2, (*tester).finalScores); err != nil {
		return nil, err
	}
	return result, nil
}

// atOneAngle tests learners whose adaptive stages ended at different angles at the median of those.
func (c *Cohort) atOneAngle(ctx context.Context) (*Cohort, error) {
	var angles []float64
	for _, l := range c.Learners {
		if !l.Diverged && l.plannedAngle() == 0 {
			angles = append(angles, l.Angle)
		}
	}
	if len(angles) < 2 {
		return c, nil
	}
	slices.Sort(angles)
	tested, err := c.at(ctx, angles[len(angles)/2])
	return cmp.Or(tested, c), err
}

// Scaled returns a copy of the learner whose last readout has the given norm, with its two final tests taken again.
// It answers every trial as before, with more or less confidence, and so controls for the size of a readout.
func (l *Learner) Scaled(norm float64) (*Learner, error) {
	c, err := Group(l).Scaled(norm)
	if err != nil {
		return nil, err
	}
	return c.Learners[0], nil
}

// Scaled is [Learner.Scaled] for each learner. Those that diverged stay as they are.
func (c *Cohort) Scaled(norm float64) (*Cohort, error) {
	if err := c.check(); err != nil {
		return nil, err
	}
	result := &Cohort{Name: c.Name}
	for _, l := range c.Learners {
		scaled := *l
		result.Learners = append(result.Learners, &scaled)
		if l.Diverged {
			continue
		}
		factor, last := norm/l.ReadoutNorm(), len(l.readouts)-1
		if !(factor > 0) || !finite.Is(factor) {
			return nil, fmt.Errorf("vision: cannot scale a readout of norm %g to the norm %g", l.ReadoutNorm(), norm)
		}
		scaled.readouts = append(slices.Clone(l.readouts[:last]), l.subset.Vector())
		for i, w := range l.readouts[last] {
			scaled.readouts[last][i] = float32(factor * float64(w))
		}
	}
	if err := testAll(c.Learners[0].Options.Context, result.Learners, intact, 2, (*tester).finalScores); err != nil {
		return nil, err
	}
	return result, nil
}
