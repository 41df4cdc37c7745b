package vision

import (
	"cmp"
	"fmt"
	"image"

	"gonum.org/v1/gonum/mat"

	"rulelab/sim/internal/finite"
	"rulelab/sim/vision/internal/render"
)

// A Gabor is a grating under a Gaussian window. With x right and y down from its centre, a pixel is
//
//	Background + window × ((1 + Contrast × cos(2π Cycles u/227 + Phase))/2 − Background) + noise
//
// where u = x cos(Orientation) + y sin(Orientation). It is grey, not clipped,
// and reaches the network without ImageNet's normalisation. The zero value is the study's patch.
type Gabor struct {
	// Orientation is in degrees clockwise from vertical bars, and Phase in degrees too.
	Orientation, Phase float64
	// Cycles is the number of cycles across the image; 20.
	Cycles float64
	// Sigma is the window's standard deviation in pixels; 227/6.
	Sigma float64
	// Contrast is 1 for bars from black to white, and 0 for no bars. Left out, it is 1, or 0.5 in the [Contrast] task.
	Contrast Number
	// Background is what the patch fades to: 0 for black, as in the study, or 0.5 for grey.
	Background float64
	// X and Y move the patch from the middle of the image, in pixels right and down.
	X, Y float64
	// Noise is the standard deviation of each pixel's Gaussian noise. Left out, it is 0.02.
	Noise Number
}

const defaultCycles = 20

// patch returns g with its defaults filled in.
func (g Gabor) patch() render.Patch {
	return render.Patch{
		Orientation: g.Orientation, Phase: g.Phase, Background: g.Background, X: g.X, Y: g.Y,
		Cycles: cmp.Or(g.Cycles, defaultCycles), Sigma: cmp.Or(g.Sigma, Size/6.0),
		Contrast: valueOr(g.Contrast, 1), Noise: zeroIfNone(valueOr(g.Noise, 0.02)),
	}
}

func gaborOf(p render.Patch) Gabor {
	return Gabor{p.Orientation, p.Phase, p.Cycles, p.Sigma, p.Contrast, p.Background, p.X, p.Y, p.Noise}
}

// maxCycles is the most that the pixels can show.
const maxCycles = Size / 2.0

func checkPatch(p render.Patch) error {
	sum := p.Orientation + p.Phase + p.Cycles + p.Sigma + p.Contrast + p.Background + p.X + p.Y + p.Noise + p.Custom
	switch {
	case !finite.Is(sum):
		return fmt.Errorf("the patch has a setting that is not a finite number: %+v", p)
	case p.Cycles < 0 || p.Cycles > maxCycles:
		return fmt.Errorf("the patch has %g cycles across the image, and %d pixels can show from 0 to %g",
			p.Cycles, Size, maxCycles)
	case p.Sigma <= 0 || p.Contrast < 0 || p.Noise < 0:
		return fmt.Errorf("the patch's Sigma must be positive, and its Contrast and Noise cannot be negative: %+v", p)
	}
	return nil
}

// Rotated returns g turned clockwise by so many degrees.
func (g Gabor) Rotated(degrees float64) Gabor {
	g.Orientation += degrees
	return g
}

// Pixels returns the patch as the network sees it, with noise from the given seed.
func (g Gabor) Pixels(seed int64) *mat.Dense {
	pixels, p := make([]float32, Size*Size), g.patch()
	p.Gabor(pixels)
	p.AddNoise(pixels, uint64(seed))
	return mat.NewDense(Size, Size, widened(pixels))
}

// Image returns [Gabor.Pixels] as a picture, clipped to black and white.
func (g Gabor) Image(seed int64) *image.Gray { return greyImage(g.Pixels(seed).RawMatrix().Data) }

func greyImage(levels []float64) *image.Gray {
	img := image.NewGray(image.Rect(0, 0, Size, Size))
	for i, level := range levels {
		img.Pix[i] = render.GreyLevel(level)
	}
	return img
}

func widened(x []float32) []float64 {
	wide := make([]float64, len(x))
	for i, v := range x {
		wide[i] = float64(v)
	}
	return wide
}
