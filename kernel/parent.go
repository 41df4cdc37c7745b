package kernel

import (
	"context"
	"os"
	"strconv"
)

// WithParent returns a context that is done once the Jupyter process that
// started this one has died, so that no kernel is left behind. Jupyter names
// itself in JPY_PARENT_PID; without that, the context just follows ctx.
func WithParent(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	if parent, err := strconv.Atoi(os.Getenv("JPY_PARENT_PID")); err == nil && parent > 0 {
		go func() {
			if awaitDeath(ctx, parent) {
				cancel()
			}
		}()
	}
	return ctx, cancel
}
