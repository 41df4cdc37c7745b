// Package team spreads rounds of short jobs over cores.
package team

import (
	"fmt"
	"sync/atomic"
	"time"
)

// A Team runs one round of jobs at a time. A round is often too short to wake a
// thread for, so helpers wait briefly for the next before they exit. One
// goroutine uses a Team at a time. The zero value is ready.
type Team struct {
	seats    []*seat // by rank
	panicked atomic.Pointer[error]
	// A caller that has waited long sets asleep, and helpers then wake it as they finish.
	asleep atomic.Bool
	wake   chan struct{}
}

// A seat is all that passes between the caller and one rank. It has cache lines
// of its own, since each line that passes between cores takes as long as a small job.
type seat struct {
	// left holds the first of the rank's jobs that nobody has taken, in its high half, and their end.
	left   atomic.Uint64
	done   atomic.Int64 // jobs of this round, its own or others'
	active atomic.Bool  // whether it has a goroutine
	// Only a goroutine that has taken a job may read the rest.
	job   func(i, rank int)
	peers []*seat // whose jobs it takes after its own
	_     [72]byte
}

const (
	// eagerness is how long a goroutine waits before it offers its core to other threads. Those
	// may keep it for milliseconds, but on a busy computer the one awaited may be among them.
	eagerness = 40 * time.Microsecond
	// patience is how long a helper waits for another round.
	patience = 200 * time.Microsecond
)

// Do calls job with each number below jobs, and returns when all are done. At most size goroutines take part, each with
// its own rank below size. Each first takes an equal share of neighbouring jobs, and then any that others have not
// begun. A panic in a job is raised again on the caller's goroutine.
func (t *Team) Do(size, jobs int, job func(i, rank int)) {
	seats := t.deal(max(1, min(size, jobs)), jobs, job)
	mine := t.work(seats[0], 0, seats)
	finished := func() bool {
		done := mine
		for _, s := range seats[1:] {
			done += int(s.done.Load())
		}
		return done == jobs
	}
	if !await(5*patience, finished) {
		t.asleep.Store(true)
		for !finished() {
			<-t.wake
		}
		t.asleep.Store(false)
	}
	if t.panicked.Load() != nil {
		panic(*t.panicked.Swap(nil))
	}
}

// deal gives the jobs to so many seats, and returns those.
func (t *Team) deal(size, jobs int, job func(i, rank int)) []*seat {
	if t.wake == nil {
		t.wake = make(chan struct{}, 1)
	}
	for len(t.seats) < size {
		t.seats = append(t.seats, new(seat))
	}
	seats := t.seats[:size]
	for rank, s := range seats {
		s.job, s.peers = job, nil
		if jobs > size {
			s.peers = seats
		}
		s.done.Store(0)
		first, end := rank*jobs/size, (rank+1)*jobs/size
		s.left.Store(uint64(first)<<32 | uint64(end))
		if rank > 0 && !s.active.Load() {
			s.active.Store(true)
			go t.help(s, rank)
		}
	}
	return seats
}

// take claims the seat's next job, if it has one.
func (s *seat) take() (job int, ok bool) {
	for {
		left := s.left.Load()
		if left>>32 == left&(1<<32-1) {
			return 0, false
		}
		if s.left.CompareAndSwap(left, left+1<<32) {
			return int(left >> 32), true
		}
	}
}

func (t *Team) help(s *seat, rank int) {
	defer s.active.Store(false)
	var first int
	begun := func() (ok bool) {
		first, ok = s.take()
		return ok
	}
	for await(patience, begun) {
		t.run(s.job, first, rank)
		// The round cannot end until these are counted, so no job of a later one is among them.
		s.done.Add(int64(1 + t.work(s, rank, s.peers)))
		if t.asleep.Load() {
			select {
			case t.wake <- struct{}{}:
			default:
			}
		}
	}
}

// work does the jobs that are left in the seats, from the rank's own on, and returns their number.
func (t *Team) work(own *seat, rank int, seats []*seat) (done int) {
	for n := range seats {
		s := seats[(rank+n)%len(seats)]
		for i, ok := s.take(); ok; i, ok = s.take() {
			t.run(own.job, i, rank)
			done++
		}
	}
	return done
}

func (t *Team) run(job func(i, rank int), i, rank int) {
	defer func() {
		if cause := recover(); cause != nil {
			err := fmt.Errorf("%v", cause)
			t.panicked.Store(&err)
		}
	}()
	job(i, rank)
}

// await reports whether ready became true within the limit.
func await(limit time.Duration, ready func() bool) bool {
	for start := time.Now(); !ready(); {
		waited := time.Since(start)
		if waited > limit {
			return false
		}
		if waited > eagerness {
			yield()
		}
	}
	return true
}
