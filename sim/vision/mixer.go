package vision

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"rulelab/sim/internal/convnet"
	"rulelab/sim/internal/f32"
	"rulelab/sim/work"
)

// A mixer is a subject whose readout is a weighted sum of pooled features. It learns the weights of that sum.
type mixer struct {
	pool *Pool
	task *work.Task
	team *convnet.Team

	parts             []*part
	patch             Gabor
	reference, target slot
	w                 []float32
}

// A part is a mixer's share in one set of images.
type part struct {
	*imageSet
	patch                  Gabor
	mix, velocity, written []float64    // written is the mix that w holds
	products               []*mat.Dense // with each part
}

type slot struct {
	*part
	index int
}

func (m *mixer) find(s stimulus) (slot, error) {
	for _, p := range m.parts {
		if p.patch == s.Gabor {
			return slot{p, s.slot}, nil
		}
	}
	set, err := m.pool.set(m.task, patchKey{s.Gabor, m.patch}, uncounted)
	if err != nil {
		return slot{}, err
	}
	n := m.pool.size
	m.parts = append(m.parts, &part{set, s.Gabor, make([]float64, n), make([]float64, n), make([]float64, n), nil})
	for _, p := range m.parts {
		for _, q := range m.parts[len(p.products):] {
			product, err := m.pool.product(m.task, p.imageSet, q.imageSet)
			if err != nil {
				return slot{}, err
			}
			p.products = append(p.products, product)
		}
	}
	return m.find(s)
}

func (m *mixer) begin(reference stimulus) (err error) {
	for _, p := range m.parts {
		clear(p.velocity)
	}
	m.patch = reference.Gabor
	m.reference, err = m.find(reference)
	return err
}

func (m *mixer) answer(targets []stimulus) (odds float64, err error) {
	if m.target, err = m.find(targets[0]); err != nil {
		return math.NaN(), err
	}
	for i, p := range m.parts {
		row := m.target.products[i].RawRowView(m.target.index)
		odds += floats.Dot(row, p.mix) - floats.Dot(m.reference.products[i].RawRowView(m.reference.index), p.mix)
		if p == m.target.part {
			// A fresh target would never meet its own noise in the readout, so it meets itself as it does its fellows.
			own := row[m.target.index]
			odds += ((floats.Sum(row)-own)/float64(len(row)-1) - own) * p.mix[m.target.index]
		}
	}
	return odds, nil
}

func (m *mixer) learn(step f32.Step, _ bool) error {
	for _, p := range m.parts {
		floats.Scale(float64(step.Momentum), p.velocity)
	}
	m.target.velocity[m.target.index] += float64(step.Scale)
	m.reference.velocity[m.reference.index] -= float64(step.Scale)
	for _, p := range m.parts {
		floats.AddScaled(p.mix, -float64(step.Rate), p.velocity)
	}
	return nil
}

func (m *mixer) readout() []float32 {
	inPieces(m.team, len(m.w), func(lo, hi int) {
		for _, p := range m.parts {
			for i, features := range p.features {
				if change := p.mix[i] - p.written[i]; change != 0 {
					f32.Combine(m.w[lo:hi], 1, m.w[lo:hi], float32(change), features[lo:hi])
				}
			}
		}
	})
	for _, p := range m.parts {
		copy(p.written, p.mix)
	}
	return m.w
}
