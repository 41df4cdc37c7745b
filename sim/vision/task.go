package vision

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"rulelab/sim/internal/finite"
	"rulelab/sim/vision/internal/render"
)

// A Task says how a target differs from the reference. The network must tell the sign of that difference.
// Its size comes from the curriculum, in the task's unit, and fields named Angle hold it whatever the task.
// The zero value is [Orientation].
type Task struct {
	kind       taskKind
	name, unit string
	drawing    *drawing
	folder     *folder
}

// A taskKind names a task in saved files.
type taskKind string

const (
	orientationTask taskKind = ""
	frequencyTask   taskKind = "spatial frequency"
	contrastTask    taskKind = "contrast"
	vernierTask     taskKind = "Vernier offset"
	drawnTask       taskKind = "drawn"
	folderTask      taskKind = "folder"
)

// Orientation is the study's task. The target is turned by so many degrees, and positive is clockwise.
func Orientation() Task { return Task{} }

// SpatialFrequency is a task in which the target's Cycles are multiplied or divided by 1 + difference/100.
// The unit is per cent, and positive is the higher frequency.
func SpatialFrequency() Task { return Task{kind: frequencyTask, unit: "%"} }

// Contrast is like [SpatialFrequency] for the patch's Contrast, whose default is then 0.5.
func Contrast() Task { return Task{kind: contrastTask, unit: "%"} }

// Vernier is a task with two patches of half the size, end to end. In the reference their bars are aligned.
// In the target the upper one is offset by so many pixels, and positive is to the right.
func Vernier() Task { return Task{kind: vernierTask, unit: "px"} }

// String returns the task's name.
func (t Task) String() string { return cmp.Or(t.name, string(t.kind), "orientation") }

// Unit returns the unit of the task's differences: "°", "%", "px", or nothing for a task of your own.
func (t Task) Unit() string {
	if t.kind == orientationTask {
		return "°"
	}
	return t.unit
}

// suffix is the unit as it follows a number.
func (t Task) suffix() string {
	if t.kind == vernierTask {
		return " px"
	}
	return t.Unit()
}

// Format writes a difference with its unit, as in "0.5°".
func (t Task) Format(difference float64) string {
	return fmt.Sprintf("%.3g%s", difference, t.suffix())
}

// A taskDescription tells tasks apart, but for the code of a drawn one.
type taskDescription struct {
	Kind       taskKind `json:",omitempty"`
	Name, Unit string
	// Images is a checksum of a folder's.
	Images string `json:",omitempty"`
}

func (t Task) describe() taskDescription {
	d := taskDescription{Kind: t.kind, Name: t.String(), Unit: t.Unit()}
	if t.folder != nil {
		d.Images = t.folder.checksum
	}
	return d
}

// own reports whether the stimuli are the user's, which may differ from trial to trial in more than their noise.
func (t Task) own() bool { return t.kind == drawnTask || t.kind == folderTask }

// timesPercent multiplies x by 1 + percent/100 or, for a negative percent, divides it by as much.
func timesPercent(x, percent float64) float64 {
	return x * math.Pow(1+math.Abs(percent)/100, math.Copysign(1, percent))
}

// draw writes a stimulus's pixels.
func (t Task) draw(pixels []float32, s stimulus) (err error) {
	p := s.patch
	switch t.kind {
	case orientationTask:
		p.Orientation += s.difference
		p.Gabor(pixels)
	case frequencyTask:
		p.Cycles = timesPercent(p.Cycles, s.difference)
		p.Gabor(pixels)
	case contrastTask:
		p.Contrast = timesPercent(p.Contrast, s.difference)
		p.Gabor(pixels)
	case vernierTask:
		p.Vernier(pixels, s.difference)
	case drawnTask:
		err = t.drawing.draw(pixels, s)
	case folderTask:
		p.Image(pixels, t.folder.pick(s), p.Cycles/defaultCycles)
	}
	if err != nil {
		return fmt.Errorf("the task %q: %w", t, err)
	}
	p.AddNoise(pixels, s.seed)
	return nil
}

// check returns an error unless the task can show the patch with a difference of this size either way.
func (t Task) check(p render.Patch, difference float64) error {
	if err := checkPatch(p); err != nil {
		return err
	}
	switch {
	case t.kind == orientationTask && !(difference > 0 && difference < 90):
		// At 90° the two directions give the same bars.
		return fmt.Errorf("the angle %g is not above 0 and below 90 degrees", difference)
	case !(difference > 0) || !finite.Is(difference):
		return fmt.Errorf("the difference %g is not a positive number", difference)
	case t.kind == frequencyTask && timesPercent(p.Cycles, difference) > maxCycles:
		return fmt.Errorf("%g%% more than %g cycles is more than the %g that the pixels can show",
			difference, p.Cycles, maxCycles)
	case t.kind == folderTask:
		return t.folder.check(difference)
	}
	return nil
}

// checkChange refuses a change from one patch to another that the task's stimuli would not show.
func (t Task) checkChange(from, to render.Patch) error {
	if from.Custom != to.Custom && t.kind != drawnTask {
		return errors.New("only a task from vision.Drawn has a custom dimension")
	}
	if t.kind == folderTask && (from.Phase != to.Phase || from.Sigma != to.Sigma) {
		return errors.New("a folder's images have no Phase or Sigma to change")
	}
	return nil
}

// limit returns the largest difference at which a threshold is sought, given the largest that was trained.
func (t Task) limit(p render.Patch, trained float64) float64 {
	switch t.kind {
	case orientationTask:
		return 45
	case frequencyTask:
		return min(100, 100*(maxCycles/p.Cycles-1))
	case contrastTask:
		return 400
	case vernierTask:
		return 32
	}
	return trained
}
