package main

import (
	"rulelab/kernel"
	"rulelab/sim/sweep"
)

// serveSweeps lets cells send sweeps to a cluster. The tasks there are copies
// of this program, in which it does the task and exits.
func serveSweeps() { sweep.Serve(nil) }

var _ kernel.Restarter = (*goCells)(nil)

// Restarting leaves cluster jobs running, for the next kernel to attach to.
func (*goCells) Restarting() { sweep.Detach() }
