package engine

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// A Worker does one job after another, on a goroutine of its own.
type Worker struct {
	// Context ends at an interrupt, or when another job fails.
	Context context.Context
	// Busy counts the workers that still have jobs. As it falls, a job may use the freed cores.
	Busy *atomic.Int32

	session  *Session
	reported atomic.Int64 // units of progress, so far
}

// Add reports n units of the present job as done. It is safe across goroutines.
func (w *Worker) Add(n int64) {
	w.reported.Add(n)
	w.session.Task.Add(n)
}

// Alone calls f while no other worker is in Alone, so that a user's function may use a notebook's variables.
func (w *Worker) Alone(f func() error) error {
	w.session.user.Lock()
	defer w.session.user.Unlock()
	return f()
}

// Each does jobs 0 to n−1 in this process, starting them in that order. It stops at an interrupt or at
// the first error or panic. A job reports its own progress, with [Worker.Add].
func (s *Session) Each(n int, job func(w *Worker, i int) error) error {
	group, ctx := errgroup.WithContext(s.Task.Context())
	workers := min(cmp.Or(s.options.Workers, allottedCores()), n)
	// Small runs keep little alive, so Go would collect after every few. Memory that is never touched spaces that out.
	defer runtime.KeepAlive(make([]byte, min(n<<16, 16<<20)))
	var next atomic.Int64
	var busy atomic.Int32
	busy.Store(int32(workers))
	for range workers {
		group.Go(func() error {
			defer busy.Add(-1)
			w := &Worker{Context: ctx, Busy: &busy, session: s}
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				if ctx.Err() != nil {
					return context.Cause(ctx)
				}
				if err := Guard("a job", func() error { return job(w, i) }); err != nil {
					return cmp.Or(context.Cause(ctx), err)
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// Guard returns a panic in f as an error that says what panicked. A cell's interrupt arrives as a panic.
func Guard(what string, f func() error) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case error:
			err = fmt.Errorf("%s panicked: %w", what, cause)
		default:
			err = fmt.Errorf("%s panicked: %v", what, cause)
		}
	}()
	return f()
}

// allottedCores also respects a Slurm allocation that the operating system does not enforce.
func allottedCores() int {
	cores := runtime.GOMAXPROCS(0)
	if allotted, err := strconv.Atoi(os.Getenv("SLURM_CPUS_ON_NODE")); err == nil && allotted > 0 {
		return min(cores, allotted)
	}
	return cores
}
