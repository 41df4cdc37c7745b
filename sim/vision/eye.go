package vision

import (
	"slices"

	"rulelab/sim/internal/convnet"
	"rulelab/sim/internal/f32"
)

var (
	grey   = convnet.Shape{Channels: 1, Height: Size, Width: Size}
	colour = convnet.Shape{Channels: 3, Height: Size, Width: Size}
)

// glance is how many images share a pass through fixed convolutions, and so the work of transforming their weights.
const glance = 4

// An eye runs a model on a few images at a time, and reads its taps as a vector of features.
type eye struct {
	*convnet.Net
	*layout
	team *convnet.Team
}

func (n *Network) newEye(model *convnet.Model, c convnet.Config, team *convnet.Team) eye {
	return eye{convnet.New(model, c, team), &n.layout, team}
}

// stillEye is for patches, and does not learn.
func (n *Network) stillEye(model *convnet.Model, team *convnet.Team) eye {
	return n.newEye(model, convnet.Config{Input: grey, Images: glance}, team)
}

// show makes stimuli[i] image i.
func (e eye) show(stimuli ...stimulus) {
	e.team.Do(len(stimuli), func(i int, _ *convnet.Member) { stimuli[i].draw(e.Image(i)) })
	e.Forward(len(stimuli))
}

// span returns some of an image's features.
func (e eye) span(s span, image int) []float32 {
	return e.Activity(s.layer, image)[s.first:][:s.hi-s.lo]
}

func (e eye) feature(place, image int) float32 {
	tap := e.tapOf(place)
	return e.Activity(tap.layer, image)[place-tap.lo]
}

// A view is the features that a readout sees: their places in order, or nil for all.
// A vector over a view is padded with zeros to whole blocks.
type view []int

func (n *Network) newView(o Options) (view, error) {
	if o.NoSkips {
		last := n.taps[len(n.taps)-1]
		v := make(view, last.hi-last.lo)
		for i := range v {
			v[i] = last.lo + i
		}
		return v, nil
	}
	if o.Only == nil {
		return nil, nil
	}
	places, err := n.features(o.Only)
	slices.Sort(places)
	return slices.Compact(places), err
}

// size returns the number of features in the view, of so many in all.
func (v view) size(all int) int {
	if v == nil {
		return all
	}
	return len(v)
}

func (v view) vector(all int) []float32 {
	return make([]float32, (v.size(all)+f32.Block-1)/f32.Block*f32.Block)
}

// place returns the place among all features of the view's feature i.
func (v view) place(i int) int {
	if v == nil {
		return i
	}
	return v[i]
}

// within returns the range of the view's features that are in a tap.
func (v view) within(tap span) (lo, hi int) {
	if v == nil {
		return tap.lo, tap.hi
	}
	lo, _ = slices.BinarySearch(v, tap.lo)
	hi, _ = slices.BinarySearch(v, tap.hi)
	return lo, hi
}

// widen returns a vector over the view as one over all features. It may be x itself.
func (v view) widen(x []float32, all int) []float32 {
	if v == nil {
		return x
	}
	wide := make([]float32, all)
	for i, place := range v {
		wide[place] = x[i]
	}
	return wide
}

// subtract sets d, over the view, to an image's features less those of a reference.
func (e eye) subtract(d []float32, v view, image int, reference func(span) []float32) {
	if v == nil {
		e.team.Do(len(e.pieces), func(i int, _ *convnet.Member) {
			p := e.pieces[i]
			f32.Combine(p.of(d), 1, e.span(p, image), -1, reference(p))
		})
		return
	}
	for _, tap := range e.taps {
		target, base := e.span(tap, image), reference(tap)
		for i, hi := v.within(tap); i < hi; i++ {
			d[i] = target[v[i]-tap.lo] - base[v[i]-tap.lo]
		}
	}
}

// read copies all features of image 0 to dst.
func (e eye) read(dst []float32) {
	for _, tap := range e.taps {
		copy(tap.of(dst), e.span(tap, 0))
	}
}

// inPieces runs job on the team for each piece of a vector of n elements.
func inPieces(team *convnet.Team, n int, job func(lo, hi int)) {
	team.Do((n+pieceSize-1)/pieceSize, func(i int, _ *convnet.Member) { job(i*pieceSize, min((i+1)*pieceSize, n)) })
}
