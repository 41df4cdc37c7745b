package vision

import (
	"cmp"
	"fmt"
	"math"
	"sync"

	"gonum.org/v1/gonum/mat"

	"rulelab/sim/internal/convnet"
	"rulelab/sim/internal/f32"
	"rulelab/sim/work"
)

// maxPoolBytes holds 40 patches of 32 images for AlexNet, and 16 for ResNet-18.
const maxPoolBytes = 3e9

// A Pool lets runs with frozen convolutions share the features of a fixed set
// of noisy images of each patch. The readout is then a mix of those features,
// and learns on their inner products, hundreds of times faster than on new images.
//
// It is an approximation: noise repeats, where it should be fresh on each
// trial, and runs that share a pool differ less than independent ones. A
// repeated target is answered as if its own noise had not been learned, and
// the final tests use images from outside the pool. Results say that they are pooled.
//
// A Pool fills as runs ask for patches, and is safe across goroutines.
type Pool struct {
	net  *Network
	size int
	seed int64

	mu       sync.Mutex
	sets     map[patchKey]*imageSet
	products map[[2]*imageSet]*mat.Dense
}

// An imageSet holds the features of a pool's images of one patch.
type imageSet struct{ features [][]float32 }

// NewPool returns an empty pool that holds so many images of each patch; 0
// means 32. Each takes 2.3 MB for AlexNet and 5.8 MB for ResNet-18, and a
// curriculum has two patches for each angle and one for the reference.
func NewPool(net *Network, images int, seed int64) (*Pool, error) {
	images = cmp.Or(images, 32)
	if net == nil || net.model == nil {
		return nil, errNoNetwork
	}
	if most := maxPoolBytes / (3 * 4 * net.units); images < 2 || images > most {
		return nil, fmt.Errorf("vision: a pool for %s holds from 2 to %d images of each patch, not %d", net.name, most, images)
	}
	return &Pool{net: net, size: images, seed: seed,
		sets: map[patchKey]*imageSet{}, products: map[[2]*imageSet]*mat.Dense{}}, nil
}

// String says what the pool holds.
func (p *Pool) String() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return fmt.Sprintf("pool for %s: %d images of each of %d patches, %d MB", p.net.name, p.size, len(p.sets), p.bytes(len(p.sets))/1e6)
}

func (p *Pool) bytes(patches int) int { return patches * p.size * p.net.units * 4 }

func (p *Pool) stimulus(g Gabor, slot int) stimulus {
	const odd = 0x9e3779b97f4a7c15
	return stimulus{g, stream(p.seed, forPool, math.Float64bits(g.Orientation)).Uint64() + odd*uint64(slot), slot}
}

// A patchKey names a set by its patch and by the reference from which its features are measured.
type patchKey struct{ patch, reference Gabor }

// missing returns how many images the pool lacks of the given patches, or an error if they would not fit.
func (p *Pool) missing(keys ...patchKey) (images int, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.missingLocked(keys...)
}

func (p *Pool) missingLocked(keys ...patchKey) (images int, err error) {
	absent := map[patchKey]bool{}
	for _, key := range keys {
		if p.sets[key] == nil {
			absent[key] = true
		}
	}
	if patches := len(p.sets) + len(absent); p.bytes(patches) > maxPoolBytes {
		return 0, fmt.Errorf("vision: the pool would hold %d patches in %d MB, and its limit is %.0f MB: use fewer angles, fewer images of each, or a new pool",
			patches, p.bytes(patches)/1e6, maxPoolBytes/1e6)
	}
	return len(absent) * p.size, nil
}

// set returns a patch's features, less those of the reference without noise.
// Inner products of these small differences keep their digits. It tells count of each image that it computes.
func (p *Pool) set(task *work.Task, key patchKey, count func(int64)) (*imageSet, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if set := p.sets[key]; set != nil {
		return set, nil
	}
	if _, err := p.missingLocked(key); err != nil {
		return nil, err
	}
	e, origin := p.net.stillEye(p.net.model, new(convnet.Team)), make([]float32, p.net.units)
	clean := stimulus{Gabor: key.reference}
	clean.Noise = None
	e.show(clean)
	e.read(origin)
	set := new(imageSet)
	for len(set.features) < p.size {
		if err := task.Err(); err != nil {
			return nil, err
		}
		var batch []stimulus
		for slot := len(set.features); slot < p.size && len(batch) < glance; slot++ {
			batch = append(batch, p.stimulus(key.patch, slot))
		}
		e.show(batch...)
		for image := range batch {
			d := make([]float32, p.net.units)
			e.subtract(d, nil, image, func(s span) []float32 { return s.of(origin) })
			set.features = append(set.features, d)
		}
		count(int64(len(batch)))
	}
	p.sets[key] = set
	return set, nil
}

func uncounted(int64) {}

// product returns the inner products of a's images, by row, with b's.
func (p *Pool) product(task *work.Task, a, b *imageSet) (*mat.Dense, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.products[[2]*imageSet{a, b}] == nil {
		m, err := innerProducts(task, a.features, b.features, nil)
		if err != nil {
			return nil, err
		}
		p.products[[2]*imageSet{a, b}], p.products[[2]*imageSet{b, a}] = m, mat.DenseCopyOf(m.T())
	}
	return p.products[[2]*imageSet{a, b}], nil
}

// pooled senses look features up, for a readout that cannot learn on inner products alone.
type pooled struct {
	pool      *Pool
	task      *work.Task
	team      *convnet.Team
	view      view
	patch     Gabor
	reference []float32
}

func (p *pooled) features(s stimulus) ([]float32, error) {
	set, err := p.pool.set(p.task, patchKey{s.Gabor, p.patch}, uncounted)
	if err != nil {
		return nil, err
	}
	return set.features[s.slot], nil
}

func (p *pooled) begin(reference stimulus) (err error) {
	p.patch = reference.Gabor
	p.reference, err = p.features(reference)
	return err
}

func (p *pooled) compare(d []float32, targets []stimulus) error {
	target, err := p.features(targets[0])
	if err != nil {
		return err
	}
	for i, place := range p.view {
		d[i] = target[place] - p.reference[place]
	}
	if p.view == nil {
		inPieces(p.team, len(d), func(lo, hi int) { f32.Combine(d[lo:hi], 1, target[lo:hi], -1, p.reference[lo:hi]) })
	}
	return nil
}
