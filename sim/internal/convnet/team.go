package convnet

import (
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// A Team spreads jobs over cores. A trial is dozens of rounds of a few hundred
// microseconds, too short to wake a thread for, so helpers wait briefly for
// the next round before they exit. One goroutine uses a Team at a time. Its
// zero value uses all cores.
type Team struct {
	// Rivals, if not nil, counts the teams among which the cores are shared.
	Rivals *atomic.Int32

	cores   int
	round   atomic.Pointer[round]
	members []*Member
}

// A Member is one goroutine of a team, with memory that its jobs may overwrite.
type Member struct {
	active atomic.Bool
	memory []float32
	used   int
}

// Scratch returns n numbers of any value, which are the job's until it returns.
func (m *Member) Scratch(n int) []float32 {
	size := (n + block - 1) / block * block
	if m.used+size > len(m.memory) {
		m.memory = aligned(2 * (m.used + size))
	}
	m.used += size
	return m.memory[m.used-size:][:n]
}

type round struct {
	job        func(int, *Member)
	jobs       int32
	size       int
	next, done atomic.Int32
	finished   sync.WaitGroup
	panicked   atomic.Pointer[error]
}

const patience = 200 * time.Microsecond

// Do calls job with each number below jobs, and returns when all are done.
// A panic in a job is raised again on the caller's goroutine.
func (t *Team) Do(jobs int, job func(i int, m *Member)) {
	if t.cores == 0 {
		t.cores = runtime.GOMAXPROCS(0)
	}
	r := &round{job: job, jobs: int32(jobs), size: t.cores}
	if t.Rivals != nil {
		r.size = max(1, t.cores/max(1, int(t.Rivals.Load())))
	}
	for len(t.members) < r.size {
		t.members = append(t.members, new(Member))
	}
	r.finished.Add(jobs)
	t.round.Store(r)
	for i := 1; i < min(r.size, jobs); i++ {
		if m := t.members[i]; m.active.CompareAndSwap(false, true) {
			go t.help(i, m)
		}
	}
	r.work(t.members[0])
	for start := time.Now(); r.done.Load() < r.jobs; {
		if time.Since(start) > 5*patience {
			r.finished.Wait()
		}
	}
	if cause := r.panicked.Load(); cause != nil {
		panic(*cause)
	}
}

func (t *Team) help(rank int, m *Member) {
	defer m.active.Store(false)
	for idle := time.Now(); time.Since(idle) < patience; {
		if r := t.round.Load(); rank < r.size && r.next.Load() < r.jobs {
			r.work(m)
			idle = time.Now()
		}
	}
}

func (r *round) work(m *Member) {
	for i := r.next.Add(1); i <= r.jobs; i = r.next.Add(1) {
		r.run(int(i-1), m)
	}
}

func (r *round) run(i int, m *Member) {
	defer func() {
		if cause := recover(); cause != nil {
			err := fmt.Errorf("%v", cause)
			r.panicked.Store(&err)
		}
		r.done.Add(1)
		r.finished.Done()
	}()
	m.used = 0
	r.job(i, m)
}
