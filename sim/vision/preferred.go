package vision

import (
	"cmp"
	"context"
	"fmt"
	"image"

	"rulelab/sim/internal/finite"
	"rulelab/sim/vision/internal/preferred"
)

// PictureOptions are the settings of [Network.Preferred].
type PictureOptions struct {
	// Steps is the number of steps of Adam; 512.
	Steps int
	// Rate is Adam's learning rate; 0.05.
	Rate float64
	// Steady leaves out the random shift (up to 5 pixels) and turn (up to 10°)
	// at each step, which keep a picture from exploiting single pixels.
	Steady bool
	Seed   int64
	// Context cancels the work.
	Context context.Context
}

// A Picture is a grey image that excites a unit.
type Picture struct {
	Unit Unit
	// Image covers the unit's receptive field and a margin. Its bounds are its place in the whole image.
	Image *image.Gray
	// Response is the unit's response to it, before the ReLU.
	Response float64
}

// Preferred finds each unit's preferred feature by gradient ascent on a grey
// image, after Olah, Mordvintsev and Schubert (doi:10.23915/distill.00007).
// The image is normalised as for ImageNet, and its levels are kept between black and white.
func (n *Network) Preferred(units []Unit, o PictureOptions) ([]Picture, error) {
	o.Steps, o.Rate = cmp.Or(o.Steps, 512), cmp.Or(o.Rate, 0.05)
	if o.Steps < 0 || o.Rate < 0 || !finite.Is(o.Rate) {
		return nil, fmt.Errorf("vision: pictures need positive Steps and Rate, not %d and %g", o.Steps, o.Rate)
	}
	places, err := n.places(units)
	if err != nil {
		return nil, err
	}
	pictures, steps := make([]Picture, len(units)), int64(len(units))*int64(o.Steps)
	err = forEach(o.Context, "Finding preferred features", steps, len(units), func(j job, i int) error {
		u, rng := units[i], stream(o.Seed, forPictures, uint64(places[i]))
		unit := preferred.Unit{Layer: n.layout.TapOf(places[i]).Layer, Channel: u.Channel, Row: u.Row, Col: u.Col}
		ascent := preferred.Options{Steps: o.Steps, Rate: o.Rate, Steady: o.Steady, Rand: rng, Progress: j.add}
		img, response := preferred.Paint(j.ctx, j.team, n.model, unit, ascent)
		pictures[i] = Picture{u, img, response}
		return j.err()
	})
	if err != nil {
		return nil, err
	}
	return pictures, nil
}
