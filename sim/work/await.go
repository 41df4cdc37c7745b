package work

import (
	"context"
	"fmt"
	"runtime/debug"
)

// Await does a job that cannot be interrupted, and returns its error. If ctx is cancelled first,
// it returns the cause at once and leaves the job to end on its own.
func Await(ctx context.Context, job func() error) error {
	ended := make(chan error, 1)
	go func() {
		defer func() {
			if failure := recover(); failure != nil {
				ended <- fmt.Errorf("work: a job failed: %v\n%s", failure, debug.Stack())
			}
		}()
		ended <- job()
	}()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
