//go:build unix

package kernel

import (
	"context"
	"errors"
	"os"
	"syscall"
	"time"
)

// awaitDeath reports whether the process pid died before ctx was done.
func awaitDeath(ctx context.Context, pid int) bool {
	missing := func() bool { return errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) }
	direct := os.Getppid() == pid // a wrapper script may stand between
	if missing() && os.Getppid() != 1 {
		return false // inside a container, Jupyter's processes cannot be seen
	}
	tick := time.NewTicker(500 * time.Millisecond)
	defer tick.Stop()
	for {
		select {
		case <-ctx.Done():
			return false
		case <-tick.C:
			if missing() || direct && os.Getppid() != pid {
				return true
			}
		}
	}
}
