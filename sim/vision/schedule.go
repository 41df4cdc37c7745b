package vision

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"rulelab/sim/internal/finite"
	"rulelab/sim/portable"
)

// A Schedule is a curriculum: the stages of training, in order. At each new
// stage the momentum is cleared and the reference's noise is drawn afresh.
type Schedule struct {
	// Name labels results and figures.
	Name   string
	Stages []Stage

	// inDegrees says that the name was made up here, and so takes the task's unit in place of "°".
	inDegrees bool
}

// A Stage says by how much each of its targets differs from the reference: in degrees, or the unit of another [Task].
// The direction is random.
type Stage struct {
	// Angles are drawn from at random on each trial.
	Angles []float64
	// Odds weigh the Angles. Without them all are equally likely.
	Odds []float64
	// Next, in place of Angles, chooses each trial's angle from all the run's
	// trials so far, which it must not change. With several seeds or a Dir, it
	// must depend on nothing else; that is checked.
	Next func(past []Trial) float64 `json:"-"`
	// Steps is the stage's length; Options.Steps.
	Steps int
}

// A Trial is one target and the answer to it, given before learning from it.
type Trial struct {
	Stage int
	// Angle is the size of the difference in the task's unit, and Clockwise says that its sign is positive.
	Angle     float64
	Clockwise bool
	// P is the network's probability of that sign, and Loss its cross-entropy.
	P, Loss float64
	// Correct says whether P, plus Gaussian noise of SD 0.3, fell on the right side of one half.
	Correct bool
}

// Curriculum trains on each angle in turn. Curriculum(10, 5, 2, 1, 0.5) is the
// paper's sequential one, and Curriculum(0.5) a single task.
func Curriculum(angles ...float64) Schedule {
	s := Schedule{Name: degrees(angles, " → "), inDegrees: true}
	for _, angle := range angles {
		s.Stages = append(s.Stages, Stage{Angles: []float64{angle}})
	}
	return s
}

// NonSequential trains on one angle for so many stages, and so matches a longer curriculum in steps.
func NonSequential(angle float64, stages int) Schedule {
	s := Curriculum(slices.Repeat([]float64{angle}, max(stages, 0))...)
	s.Name = fmt.Sprintf("%g° × %d", angle, stages)
	return s
}

// Shuffled draws one of the angles at random on each trial, for as many stages as there are angles.
func Shuffled(angles ...float64) Schedule {
	stages := slices.Repeat([]Stage{{Angles: slices.Clone(angles)}}, len(angles))
	return Schedule{Name: "shuffled " + degrees(angles, ", "), Stages: stages, inDegrees: true}
}

// Adaptive is one stage in which next chooses each angle. See [Stage].
func Adaptive(name string, next func(past []Trial) float64) Schedule {
	return Schedule{Name: name, Stages: []Stage{{Next: next}}}
}

// Staircase is one stage that starts at the first of the angles, moves to the
// next after down correct answers in a row, and back after each wrong one. Three
// down holds accuracy near 79%. It panics without angles, or if down is not positive.
func Staircase(down int, angles ...float64) Schedule {
	if down < 1 || len(angles) == 0 {
		panic(fmt.Errorf("vision: a staircase needs angles, and at least 1 correct answer to step down; "+
			"it has %v and %d", angles, down))
	}
	name := fmt.Sprintf("staircase %g° to %g°", angles[0], angles[len(angles)-1])
	s := Adaptive(name, portableStaircase(staircase{down, slices.Clone(angles)}))
	s.inDegrees = true
	return s
}

type staircase struct {
	Down   int
	Angles []float64
}

// portableStaircase makes a function that can go to a cluster.
var portableStaircase = portable.Recipe("vision.Staircase", func(s staircase) func([]Trial) float64 {
	return func(past []Trial) float64 { return s.next(past) }
})

func (s staircase) next(past []Trial) float64 {
	if len(past) == 0 {
		return s.Angles[0]
	}
	last := past[len(past)-1]
	level := slices.Index(s.Angles, last.Angle)
	breaksRun := func(t Trial) bool { return !t.Correct || t.Angle != last.Angle }
	switch {
	case level < 0:
		return s.Angles[0]
	case !last.Correct:
		return s.Angles[max(level-1, 0)]
	case len(past) < s.Down || slices.ContainsFunc(past[len(past)-s.Down:], breaksRun):
		return last.Angle
	}
	return s.Angles[min(level+1, len(s.Angles)-1)]
}

// Then returns s followed by next.
func (s Schedule) Then(next Schedule) Schedule {
	return Schedule{s.Name + " → " + next.Name, slices.Concat(s.Stages, next.Stages), s.inDegrees || next.inDegrees}
}

// Named returns s under another name.
func (s Schedule) Named(name string) Schedule { return Schedule{Name: name, Stages: s.Stages} }

// String returns the name.
func (s Schedule) String() string { return s.Name }

func degrees(angles []float64, separator string) string {
	var parts []string
	for _, a := range angles {
		parts = append(parts, fmt.Sprintf("%g°", a))
	}
	return strings.Join(parts, separator)
}

func (s Schedule) nameFor(task Task) string {
	if s.inDegrees {
		return strings.ReplaceAll(s.Name, "°", task.suffix())
	}
	return cmp.Or(s.Name, "custom curriculum")
}

func (s Schedule) adaptive() bool {
	return slices.ContainsFunc(s.Stages, func(stage Stage) bool { return len(stage.Angles) == 0 })
}

// resolved returns a checked copy of s in which every stage has its length.
func (s Schedule) resolved(o Options) (Schedule, error) {
	if len(s.Stages) == 0 || len(s.Stages) > maxStages {
		return s, fmt.Errorf("the curriculum has %d stages, and needs from 1 to %d", len(s.Stages), maxStages)
	}
	s = Schedule{Name: s.nameFor(o.Task), Stages: slices.Clone(s.Stages)}
	for i, stage := range s.Stages {
		s.Stages[i] = Stage{slices.Clone(stage.Angles), slices.Clone(stage.Odds), stage.Next,
			cmp.Or(stage.Steps, o.Steps)}
		if err := s.Stages[i].check(o); err != nil {
			return s, fmt.Errorf("stage %d of the curriculum: %w", i+1, err)
		}
	}
	return s, nil
}

func (s Stage) check(o Options) error {
	switch {
	case (s.Next == nil) == (len(s.Angles) == 0):
		return errors.New("it needs either Angles or Next")
	case s.Steps < 0 || s.Steps > maxTrials:
		return fmt.Errorf("it has %d steps, and needs from 1 to %d", s.Steps, maxTrials)
	case len(s.Odds) > 0 && len(s.Odds) != len(s.Angles):
		return fmt.Errorf("it has %d odds for %d angles", len(s.Odds), len(s.Angles))
	case len(s.Odds) > 0 && (floats.Min(s.Odds) < 0 || floats.Sum(s.Odds) == 0 || !finite.Is(floats.Sum(s.Odds))):
		return fmt.Errorf("the odds %v must be finite, none negative and some positive", s.Odds)
	}
	for _, angle := range s.Angles {
		if err := o.checkAngle(angle); err != nil {
			return err
		}
	}
	return nil
}

// draw picks one of the stage's angles, or 0 if Next does. It always takes one random number.
func (s Stage) draw(rng *rand.Rand) float64 {
	u := rng.Float64()
	if s.Next != nil {
		return 0
	}
	if len(s.Odds) == 0 {
		return s.Angles[int(u*float64(len(s.Angles)))]
	}
	u *= floats.Sum(s.Odds)
	for i, odds := range s.Odds {
		if u -= odds; u < 0 {
			return s.Angles[i]
		}
	}
	return s.Angles[floats.MaxIdx(s.Odds)]
}
