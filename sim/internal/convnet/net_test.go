package convnet

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"rulelab/sim/internal/f32"
	"rulelab/sim/internal/isa"
)

func normal(rng *rand.Rand, n int, sd float64) []float32 {
	x := make([]float32, n)
	for i := range x {
		x[i] = float32(sd * rng.NormFloat64())
	}
	return x
}

func randomModel(a Arch, rng *rand.Rand) *Model {
	m, _ := Load(a, func(name string, shape ...int) ([]float32, error) {
		if len(shape) == 4 {
			fanIn := shape[1] * shape[2] * shape[3]
			return normal(rng, shape[0]*fanIn, math.Sqrt(1.5/float64(fanIn))), nil
		}
		x := normal(rng, shape[0], 0.1)
		if strings.HasSuffix(name, "weight") || strings.HasSuffix(name, "var") {
			for i := range x {
				x[i]++
			}
		}
		return x, nil
	})
	return m
}

// small has every kind of layer, and is quick to run by the definition.
func small() Arch {
	var a Arch
	a.conv("a", "a", 32, 5, 2, 2)
	a.pool("b", 0)
	a.conv("c", "", 64, 5, 1, 2)
	residual := a.conv("d", "d", 64, 3, 1, 1)
	residual.Norm, residual.Skip = "norm", 2
	a.pool("e", 1)
	a.conv("f", "", 32, 3, 2, 1).Norm = "norm"
	a.conv("g", "g", 32, 1, 2, 0).ReLU = false
	return a
}

// definition runs the model on one image in float64, with plain loops.
func definition(m *Model, in Shape, image []float32) [][]float64 {
	shapes := m.Shapes(in.Height, in.Width)
	acts := make([][]float64, len(shapes))
	for i, l := range m.Layers {
		from, read := in, func(c, y, x int) float64 { return float64(image[(c%in.Channels*in.Height+y)*in.Width+x]) }
		if l.From != none {
			from = shapes[l.From]
			read = func(c, y, x int) float64 { return acts[l.From][from.Index(c, y, x)] }
		}
		p := m.Params[i]
		var w []float32
		if l.Name != "" {
			w = l.TorchOrder(p.Weights)
		}
		for unit := range shapes[i].Len() {
			c, row, col := shapes[i].Unit(unit)
			sum, top := 0.0, math.Inf(-1)
			for tap := range l.Kernel * l.Kernel {
				y, x := row*l.Stride-l.Pad+tap/l.Kernel, col*l.Stride-l.Pad+tap%l.Kernel
				switch {
				case y < 0 || x < 0 || y >= from.Height || x >= from.Width:
				case w == nil:
					top = max(top, read(c, y, x))
				default:
					for k := range l.In {
						sum += float64(w[(c*l.In+k)*l.Kernel*l.Kernel+tap]) * read(k, y, x)
					}
				}
			}
			if w != nil {
				top = sum*float64(p.Scale[c]) + float64(p.Shift[c])
			}
			if l.Skip != none {
				top += acts[l.Skip][unit]
			}
			if l.ReLU {
				top = max(top, 0)
			}
			acts[i] = append(acts[i], top)
		}
	}
	return acts
}

func TestForwardFollowsTheDefinition(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	m := randomModel(small(), rng)
	for _, in := range []Shape{{3, 5, 6}, {1, 13, 30}, {3, 21, 17}, {1, 55, 61}} {
		image := normal(rng, in.Len(), 1)
		want := definition(m, in, image)
		for _, set := range isa.Available() {
			old := isa.Use(set)
			n := New(m, Config{Input: in, Images: 3}, new(Team))
			copy(n.Image(1), image)
			n.Forward(2)
			isa.Use(old)
			for layer := range want {
				for i, got := range n.Activity(layer, 1) {
					if !(math.Abs(float64(got)-want[layer][i]) < 3e-4) {
						t.Fatalf("%v, %v: layer %d, unit %d is %v, want %v", set, in, layer, i, got, want[layer][i])
					}
				}
			}
		}
	}
}

// objective is a random weighted sum of all activity, with the seed that gives its gradient.
func objective(rng *rand.Rand, shapes []Shape) (weights [][]float32, seed func(int, int, []float32)) {
	for _, s := range shapes {
		weights = append(weights, normal(rng, s.Len(), 1))
	}
	return weights, func(layer, _ int, g []float32) { copy(g, weights[layer]) }
}

// The differences are taken on the float64 definition, where a step can be too small to cross a ReLU's corner.
func TestGradientsPassFiniteDifferences(t *testing.T) {
	for _, c := range []struct {
		arch Arch
		in   Shape
	}{{small(), Shape{1, 23, 31}}, {small(), Shape{3, 14, 9}}, {AlexNet(), Shape{1, 63, 63}}, {ResNet18(), Shape{3, 17, 19}}} {
		if testing.Short() && c.arch.Name != "" {
			continue
		}
		rng := rand.New(rand.NewPCG(2, 2))
		m := randomModel(c.arch, rng)
		weights, seed := objective(rng, m.Shapes(c.in.Height, c.in.Width))
		n := New(m, Config{Input: c.in, Images: 1, Learn: true, InputGradient: true}, new(Team))
		copy(n.Image(0), normal(rng, c.in.Len(), 1))
		value := func() (sum float64) {
			for layer, acts := range definition(m, c.in, n.Image(0)) {
				for i, a := range acts {
					sum += a * float64(weights[layer][i])
				}
			}
			return sum
		}
		n.Forward(1)
		n.Backward(seed, f32.Step{Scale: 1})
		base := value()
		// Each check moves some parameters along the sign of their gradient, at a random half of their places.
		check := func(name string, params, gradients [][]float32) {
			var want float64
			for k, x := range params {
				defer copy(x, slices.Clone(x))
				for i, old := range x {
					if g := float64(gradients[k][i]); rng.IntN(2) == 0 {
						x[i] = math.Nextafter32(old, float32(math.Copysign(9, g)))
						want += g * float64(x[i]-old)
					}
				}
			}
			if got := value() - base; !(math.Abs(got-want) < 1e-3*want) {
				t.Errorf("%s %v, %s: the objective rose by %g, and the gradient predicts %g", c.arch.Name, c.in, name, got, want)
			}
		}
		check("image", [][]float32{n.Image(0)}, [][]float32{n.ImageGradient(0)})
		var params, gradients [][]float32
		for i, l := range m.Layers {
			params, gradients = append(params, m.Params[i].Weights), append(gradients, n.Velocity(i).Weights)
			if c.arch.Name == "" && l.Name != "" {
				check(l.Name, params[i:], gradients[i:])
			}
			if c.arch.Name == "" && l.Name != "" && l.Norm == "" {
				check(l.Name+"'s bias", [][]float32{m.Params[i].Shift}, [][]float32{n.Velocity(i).Shift})
			}
		}
		check("all weights", params, gradients)
	}
}

func TestCoresChangeNothing(t *testing.T) {
	in := Shape{1, 120, 131}
	train := func(cores int) *Model {
		rng := rand.New(rand.NewPCG(3, 3))
		m := randomModel(small(), rng)
		_, seed := objective(rng, m.Shapes(in.Height, in.Width))
		n := New(m, Config{Input: in, Images: 2, Learn: true}, &Team{cores: cores})
		for step := range 4 {
			copy(n.Image(step%2), normal(rng, in.Len(), 1))
			n.Forward(2)
			n.Backward(seed, f32.Step{Momentum: 0.9, Scale: 1, Rate: 1e-5})
		}
		return m
	}
	one, five := train(1), train(5)
	for i := range one.Params {
		if !slices.Equal(one.Params[i].Weights, five.Params[i].Weights) {
			t.Errorf("layer %d differs between one core and five", i)
		}
	}
}

func TestTeamHandsPanicsBack(t *testing.T) {
	defer func() {
		if cause := fmt.Sprint(recover()); cause != "job 7" {
			t.Errorf("recovered %q", cause)
		}
	}()
	(&Team{cores: 3}).Do(20, func(i int, _ *Member) {
		if i == 7 {
			panic("job 7")
		}
	})
}

func BenchmarkNet(b *testing.B) {
	for _, arch := range []Arch{AlexNet(), ResNet18()} {
		for _, c := range []Config{{Images: 2, Learn: true}, {Images: 1}, {Images: 4}} {
			b.Run(fmt.Sprintf("%s/images=%d/learn=%v", arch.Name, c.Images, c.Learn), func(b *testing.B) {
				rng := rand.New(rand.NewPCG(4, 4))
				m := randomModel(arch, rng)
				_, seed := objective(rng, m.Shapes(227, 227))
				c.Input = Shape{1, 227, 227}
				n := New(m, c, new(Team))
				copy(n.input.out.data, normal(rng, len(n.input.out.data), 1))
				least := math.Inf(1)
				for b.Loop() {
					start := b.Elapsed()
					n.Forward(c.Images)
					if c.Learn {
						n.Backward(seed, f32.Step{Momentum: 0.9, Scale: 1, Rate: 1e-12})
					}
					least = min(least, 1e3*(b.Elapsed()-start).Seconds())
				}
				b.ReportMetric(least, "least-ms")
			})
		}
	}
}
