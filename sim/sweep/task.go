package sweep

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"sync/atomic"

	"rulelab/sim"
	"rulelab/sim/portable"
	"rulelab/sim/work"
)

// taskCommand is the first argument with which Slurm starts this program.
const taskCommand = "sweep-task"

// A job is what a cluster's tasks are told. They run a copy of the program that wrote it, so it needs no version.
type job struct {
	Dir      string
	Plan     *plan
	Identity *identity
	Limits   concurrency
}

var served atomic.Pointer[Metrics]

// Serve lets a program use [Options.Slurm], whose tasks run copies of the program. Call it early in main.
// In such a copy it does the task and exits; otherwise it returns at once. The metrics, which may be nil,
// are the compiled functions that the program's sweeps pass under the same names. Notebooks need not call it.
func Serve(metrics Metrics) {
	metrics = maps.Clone(metrics)
	served.Store(&metrics)
	if len(os.Args) < 2 || os.Args[1] != taskCommand {
		return
	}
	if err := runTask(os.Args[2:], metrics); err != nil {
		fmt.Fprintln(os.Stderr, "sweep:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

// isServed reports whether the tasks will find the same code under m's name.
func isServed(m measure) bool {
	f := (*served.Load())[m.name]
	return f != nil && reflect.ValueOf(f).Pointer() == reflect.ValueOf(m.of).Pointer()
}

// owners returns the task that does each run. Shares are dealt from the scattered order, so they cost about the same.
func (p *plan) owners(tasks int) []int {
	owners := make([]int, p.runs())
	for i, run := range p.order() {
		owners[run] = i % tasks
	}
	return owners
}

// runTask takes the job's file and the number of tasks.
func runTask(args []string, compiled Metrics) (err error) {
	index, err := strconv.Atoi(os.Getenv("SLURM_ARRAY_TASK_ID"))
	if err != nil || len(args) != 2 {
		return errors.New(taskCommand + " is for Slurm to run, on behalf of a sweep")
	}
	tasks, err := strconv.Atoi(args[1])
	if err != nil {
		return err
	}
	runtime.GOMAXPROCS(allottedCores())
	s, dir, err := openJob(args[0], compiled)
	if err != nil {
		return err
	}
	owners := s.plan.owners(tasks)
	share := slices.DeleteFunc(s.plan.order(), func(run int) bool { return owners[run] != index })
	s.task = work.Start(context.Background(), "Sweeping "+s.plan.Rule, int64(len(share)))
	defer s.task.End()
	return s.withStores(dir, func() error {
		missing := s.restore(share)
		host, _ := os.Hostname()
		fmt.Printf("task %d of %d, process %d on %s; cores: %d; runs to do: %d of %d\n", index, tasks, os.Getpid(), host, allottedCores(), len(missing), len(share))
		return s.train(missing)
	})
}

func openJob(path string, compiled Metrics) (s *sweeper, dir string, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, "", err
	}
	var j job
	if err := json.Unmarshal(data, &j); err != nil {
		return nil, "", fmt.Errorf("%s: %w", path, err)
	}
	if j.Identity.Rule.Packed != nil {
		if err := j.Plan.revive(j.Identity.Rule.Packed); err != nil {
			return nil, "", fmt.Errorf("the rule %q: %w", j.Plan.Rule, err)
		}
	}
	var metrics []measure
	for _, f := range j.Identity.Metrics {
		m := measure{f.Name, compiled[f.Name]}
		if f.Packed != nil {
			revived, err := portable.Unpack(f.Packed)
			if err != nil {
				return nil, "", fmt.Errorf("the metric %q: %w", f.Name, err)
			}
			m.of, _ = revived.(func(*sim.Run) float64)
		}
		if m.of == nil {
			return nil, "", fmt.Errorf("the metric %q is not in this program", f.Name)
		}
		metrics = append(metrics, m)
	}
	return &sweeper{plan: j.Plan, metrics: metrics, limits: j.Limits, identity: j.Identity}, j.Dir, nil
}

// revive gives the setups of a rule that is a plain function their function back.
func (p *plan) revive(packed []byte) error {
	f, err := portable.Unpack(packed)
	for i := 0; i < len(p.Setups) && err == nil; i++ {
		p.Setups[i], err = p.Setups[i].WithFunc(f)
	}
	return err
}
