package kernel

import (
	"context"
	"syscall"
)

// awaitDeath reports whether a process died before ctx was done.
// On Windows, Jupyter passes an inherited handle and not a process id.
func awaitDeath(ctx context.Context, handle int) bool {
	const milliseconds = 500
	for ctx.Err() == nil {
		if event, _ := syscall.WaitForSingleObject(syscall.Handle(handle), milliseconds); event != syscall.WAIT_TIMEOUT {
			return event == syscall.WAIT_OBJECT_0
		}
	}
	return false
}
