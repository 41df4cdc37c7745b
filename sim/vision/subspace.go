package vision

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"rulelab/sim/internal/convnet"
	"rulelab/sim/internal/finite"
	"rulelab/sim/vision/internal/render"
	"rulelab/sim/work"
)

// maxResponses keeps a matrix of responses under 800 MB.
const maxResponses = 100_000_000

// Responses returns the response of each unit, by column, to each photograph.
// As in the study, the photographs are normalised as for ImageNet, and a
// convolution's units are read before their ReLU. Nil photos mean Crops(100, 1).
func (n *Network) Responses(photos *Photos, units []Unit) (*mat.Dense, error) {
	return n.responses(context.Background(), photos, units)
}

func (n *Network) responses(ctx context.Context, photos *Photos, units []Unit) (*mat.Dense, error) {
	if photos == nil {
		photos = Crops(100, 1)
	}
	places, err := n.places(units)
	if err != nil {
		return nil, err
	}
	if cells := len(units) * len(photos.Images); cells == 0 || cells > maxResponses {
		return nil, fmt.Errorf("vision: %d units and %d photographs give %d responses; there must be from 1 to %d",
			len(units), len(photos.Images), cells, maxResponses)
	}
	misfit := func(img *image.RGBA) bool { return img == nil || img.Rect.Size() != image.Pt(Size, Size) }
	if i := slices.IndexFunc(photos.Images, misfit); i >= 0 {
		return nil, fmt.Errorf("vision: photograph %d is not an image of %d × %[2]d pixels", i, Size)
	}
	task := work.Start(ctx, "Showing photographs to "+n.name, int64(len(photos.Images)))
	defer task.End()
	e := n.extractor(n.model, convnet.Config{Input: colour, Images: imagesPerPass, Raw: true}, new(convnet.Team))
	responses, row := mat.NewDense(len(photos.Images), len(units), nil), 0
	for batch := range slices.Chunk(photos.Images, imagesPerPass) {
		if err := task.Err(); err != nil {
			return nil, err
		}
		e.Team.Do(len(batch), func(i int, _ *convnet.Member) { render.Normalise(e.Image(i), batch[i]) })
		e.Forward(len(batch))
		for i := range batch {
			for col, place := range places {
				responses.Set(row, col, float64(e.Feature(place, i)))
			}
			row++
		}
		task.Add(int64(len(batch)))
	}
	return responses, nil
}

// A Subspace describes how many dimensions some units' responses span.
type Subspace struct {
	Units []Unit
	// Singular holds the singular values s of the responses, the largest first,
	// after each unit is given mean 0 and variance 1 over the photographs.
	Singular []float64
	// FirstShare is q₁ and EffectiveRank is exp(−Σ qᵢ ln qᵢ), where qᵢ = sᵢ²/Σs². They are NaN if no unit varies.
	FirstShare, EffectiveRank float64
}

// String gives the two summary numbers.
func (s Subspace) String() string {
	return fmt.Sprintf("%d units: effective rank %.1f; the first component has %.1f%% of the variance",
		len(s.Units), s.EffectiveRank, 100*s.FirstShare)
}

func newSubspace(units []Unit, responses mat.Matrix) (Subspace, error) {
	rows, cols := responses.Dims()
	z := mat.NewDense(rows, cols, nil)
	for j := range cols {
		column := mat.Col(nil, j, responses)
		mean, sd := stat.PopMeanStdDev(column, nil)
		for i, r := range column {
			z.Set(i, j, (r-mean)/(sd+1e-8))
		}
	}
	var svd mat.SVD
	if rows < 2 || !finite.Is(mat.Sum(z)) || !svd.Factorize(z, mat.SVDNone) {
		return Subspace{}, errors.New("vision: a subspace needs finite responses to at least two photographs")
	}
	s := Subspace{Units: slices.Clone(units), Singular: svd.Values(nil)}
	q := floats.MulTo(make([]float64, len(s.Singular)), s.Singular, s.Singular)
	floats.Scale(1/floats.Sum(q), q)
	s.FirstShare, s.EffectiveRank = q[0], math.Exp(stat.Entropy(q))
	return s, nil
}

// Subspace measures the dimensionality of the units' [Network.Responses].
func (n *Network) Subspace(photos *Photos, units []Unit) (Subspace, error) {
	responses, err := n.Responses(photos, units)
	if err != nil {
		return Subspace{}, err
	}
	return newSubspace(units, responses)
}

// Subspace is [Network.Subspace] of the learner's n top units; zero means the
// paper's 100. As in the study, the responses are those before training.
func (l *Learner) Subspace(photos *Photos, n int) (Subspace, error) {
	return l.net.Subspace(photos, l.Top(cmp.Or(n, 100)))
}

// Subspaces holds the subspace of each learner of a cohort that did not diverge.
type Subspaces struct {
	// Name and Setting are the cohort's, and Angle and Task are those of its tests.
	Name, Setting string
	Angle         float64
	Task          Task
	Each          []Subspace
}

// Subspaces is [Learner.Subspace] for each learner, with one pass over the photographs.
func (c *Cohort) Subspaces(photos *Photos, n int) (*Subspaces, error) {
	if err := c.check(); err != nil {
		return nil, err
	}
	first := c.Learners[0]
	result := &Subspaces{Name: c.Name, Setting: c.Setting(), Task: first.Options.Task}
	var tops [][]Unit
	for _, l := range c.Learners {
		if l.net.checksum != first.net.checksum {
			return nil, fmt.Errorf("vision: the cohort mixes the backbones %s and %s", first.Backbone, l.Backbone)
		}
		if top := l.Top(cmp.Or(n, 100)); !l.Diverged && len(top) > 0 {
			tops, result.Angle = append(tops, top), l.Angle
		}
	}
	responses, err := first.net.responses(first.Options.Context, photos, slices.Concat(tops...))
	if err != nil {
		return nil, err
	}
	col := 0
	for _, top := range tops {
		s, err := newSubspace(top, responses.Slice(0, responses.RawMatrix().Rows, col, col+len(top)))
		if err != nil {
			return nil, err
		}
		result.Each, col = append(result.Each, s), col+len(top)
	}
	return result, nil
}

// EffectiveRank returns each learner's effective rank.
func (s *Subspaces) EffectiveRank() (ranks Sample) {
	for _, each := range s.Each {
		ranks = append(ranks, each.EffectiveRank)
	}
	return ranks
}

// FirstShare returns each learner's share of variance in the first component.
func (s *Subspaces) FirstShare() (shares Sample) {
	for _, each := range s.Each {
		shares = append(shares, each.FirstShare)
	}
	return shares
}

// String gives the spread of the two summary numbers.
func (s *Subspaces) String() string {
	return fmt.Sprintf("%s on %s: effective rank %v, first share %v",
		s.Name, s.Setting, s.EffectiveRank(), s.FirstShare())
}
