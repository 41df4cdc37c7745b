package sweep

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"rulelab/sim/internal/slurm"
	"rulelab/sim/internal/store"
	"rulelab/sim/portable"
	"rulelab/sim/safefile"
)

// Slurm holds the settings for running a sweep as a job array. Empty strings take the cluster's defaults.
type Slurm struct {
	Partition string
	Account   string
	// Time is the limit for each task, as sbatch takes it: "30" for minutes, "2:00:00", "1-12".
	Time string
	// Memory is that of each task, as sbatch takes it: "4G".
	Memory string
	// Tasks is the number of array tasks that share the runs. The default is 32.
	// It is lowered to the cluster's limit, and to what the runs can keep busy.
	Tasks int
	// Cores is the number of cores asked for each task. The default is 1. A task uses as many as it is given.
	Cores int
	// Retries is how often one task is submitted again after it is lost. The default is 3, and negative means never.
	Retries int
	// Flags are further arguments for sbatch, such as "--qos=long".
	Flags []string
}

func (o *Slurm) check(dir string) error {
	switch {
	case o == nil:
		return nil
	case dir == "":
		return errors.New("Options.Slurm needs Options.Dir, a folder that the cluster's nodes share")
	case o.Tasks < 0 || o.Cores < 0:
		return fmt.Errorf("Slurm.Tasks is %d and Slurm.Cores is %d, and neither can be negative", o.Tasks, o.Cores)
	case served.Load() == nil:
		return errors.New("to run on a cluster, this program must call sweep.Serve at the start of main")
	}
	for _, flag := range o.Flags {
		if len(flag) < 2 || flag[0] != '-' {
			return fmt.Errorf(`Slurm.Flags holds %q; write each flag with its value, as in "--qos=long"`, flag)
		}
	}
	return nil
}

func (o *Slurm) flags() []string {
	flags := []string{"--cpus-per-task=" + strconv.Itoa(cmp.Or(o.Cores, 1))}
	for _, flag := range [][2]string{{"partition", o.Partition}, {"account", o.Account}, {"time", o.Time}, {"mem", o.Memory}} {
		if flag[1] != "" {
			flags = append(flags, "--"+flag[0]+"="+flag[1])
		}
	}
	return append(flags, o.Flags...)
}

const (
	// detachWait is how long an interrupted sweep waits for [Detach].
	detachWait = 250 * time.Millisecond
	// The folder and the queue are polled less often as a sweep grows old, up to these intervals.
	slowestFolderPoll, slowestQueuePoll = 2 * time.Second, 30 * time.Second
	// folderLag is how late a shared folder may show what a node wrote.
	folderLag = 90 * time.Second
	// outage is how long Slurm may fail to answer.
	outage = 10 * time.Minute
)

var detached atomic.Bool

// Detach is for a host that is about to restart. From now on, an interrupted sweep leaves its cluster jobs
// running, so that the same call in the next process attaches to them. Since Jupyter interrupts a kernel just
// before it restarts it, a sweep that was interrupted in the last quarter of a second also does.
func Detach() { detached.Store(true) }

// A campaign follows a sweep's job array until no run is missing.
type campaign struct {
	*sweeper
	array   slurm.Array
	retries int
	missing map[int][]int // the runs that each unfinished task has left
	tries   map[int]*try
}

// A try is the latest submission of a task.
type try struct {
	job       int
	losses    int
	completed time.Time // when it was first seen to have ended well
}

func (s *sweeper) runOnSlurm(o Slurm, dir string, missing []int) error {
	c := &campaign{sweeper: s, retries: cmp.Or(o.Retries, 3), missing: map[int][]int{}, tries: map[int]*try{}}
	err := c.start(o, dir, missing)
	if err == nil {
		err = c.follow()
	}
	if err == nil {
		return nil
	}
	if c.array.Name == "" { // nothing was submitted
		return cmp.Or(s.task.Err(), err)
	}
	if s.task.Err() != nil {
		err = s.task.Err()
		time.Sleep(detachWait)
	}
	if detached.Load() {
		return err
	}
	// A slow controller must not hold up the interrupt, so scancel may outlast this call.
	cancelled := make(chan error, 1)
	go func() { cancelled <- c.array.Cancel(context.Background()) }()
	select {
	case failure := <-cancelled:
		if failure != nil {
			err = fmt.Errorf("%w\nits jobs, named %s, may still be running: %w", err, c.array.Name, failure)
		}
	case <-time.After(200 * time.Millisecond):
	}
	return errors.Join(err, c.collect())
}

// start attaches to the sweep's tasks that are in the queue, and submits the others.
func (c *campaign) start(o Slurm, dir string, missing []int) error {
	ctx := c.task.Context()
	limit, err := slurm.MaxTasks(ctx)
	if err != nil {
		return err
	}
	if dir, err = store.Folder(dir); err != nil {
		return err
	}
	description, err := json.Marshal(job{Dir: dir, Plan: c.plan, Identity: c.identity, Limits: c.limits})
	if err != nil {
		return err
	}
	name := "rulelab-" + store.Hash(description).String()[:16]
	array := slurm.Array{Name: name, Dir: filepath.Join(dir, "jobs", name), Flags: o.flags()}
	queued, err := array.Tasks(ctx)
	if err != nil {
		return err
	}
	maps.DeleteFunc(queued, func(_ int, t slurm.Task) bool { return t.Ended() || t.State == "COMPLETING" })

	// Tasks in the queue have their shares already, so their number stands.
	var tasks int
	jobFile, countFile := filepath.Join(array.Dir, "job.json"), filepath.Join(array.Dir, "tasks")
	if count, err := os.ReadFile(countFile); err == nil && len(queued) > 0 {
		tasks, _ = strconv.Atoi(string(count))
	}
	if tasks <= 0 {
		tasks = max(1, min(cmp.Or(o.Tasks, 32), limit, c.plan.runs()/cmp.Or(o.Cores, 1)))
	}
	if err := os.MkdirAll(array.Dir, 0o777); err != nil {
		return err
	}
	if err := errors.Join(safefile.WriteBytes(jobFile, description), safefile.WriteBytes(countFile, []byte(strconv.Itoa(tasks)))); err != nil {
		return err
	}
	program, err := copyProgram(filepath.Join(dir, "jobs"))
	if err != nil {
		return err
	}
	array.Command = []string{program, taskCommand, jobFile, strconv.Itoa(tasks)}
	c.array = array

	owners := c.plan.owners(tasks)
	for _, run := range missing {
		c.missing[owners[run]] = append(c.missing[owners[run]], run)
	}
	var absent []int
	for _, task := range slices.Sorted(maps.Keys(c.missing)) {
		c.tries[task] = &try{job: queued[task].Job}
		if _, ok := queued[task]; !ok {
			absent = append(absent, task)
		}
	}
	return c.submit(absent)
}

// copyProgram puts this executable where the nodes can run it, and where an upgrade cannot change it.
func copyProgram(dir string) (string, error) {
	hash, err := portable.ProgramHash()
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, "program-"+hash)
	if _, err := os.Stat(path); err != nil {
		program, err := portable.OpenProgram()
		if err != nil {
			return "", err
		}
		defer program.Close()
		if err := safefile.Write(path, func(w io.Writer) error { _, err := io.Copy(w, program); return err }); err != nil {
			return "", err
		}
	}
	info, err := os.Stat(path)
	if err == nil && info.Mode()&0o100 == 0 {
		err = os.Chmod(path, info.Mode()|info.Mode()&0o444>>2) // whoever may read it may run it
	}
	return path, err
}

func (c *campaign) submit(tasks []int) error {
	if len(tasks) == 0 {
		return nil
	}
	job, err := c.array.Submit(c.task.Context(), tasks)
	for _, task := range tasks {
		c.tries[task].job, c.tries[task].completed = job, time.Time{}
	}
	return err
}

func (c *campaign) follow() error {
	ctx := c.task.Context()
	began := time.Now()
	asked, answered := began, began
	for {
		age := time.Since(began)
		select {
		case <-ctx.Done():
			return c.task.Err()
		case <-time.After(min(100*time.Millisecond+age/20, slowestFolderPoll)):
		}
		// The queue is read before the folder, so that a task seen to have ended has written all that it will.
		var queue map[int]slurm.Task
		if time.Since(asked) > min(500*time.Millisecond+age/10, slowestQueuePoll) {
			var err error
			asked = time.Now()
			if queue, err = c.array.Tasks(ctx); err == nil {
				answered = asked
			} else if time.Since(answered) > outage {
				return err
			}
		}
		if err := c.collect(); err != nil || len(c.missing) == 0 {
			return err
		}
		if queue != nil {
			if err := c.resubmitLost(queue); err != nil {
				return err
			}
		}
	}
}

// collect records the runs that the tasks have finished.
func (c *campaign) collect() error {
	news := false
	for _, kept := range c.stores {
		added, err := kept.Refresh()
		if err != nil {
			return err
		}
		news = news || added
	}
	if !news {
		return nil
	}
	for task, runs := range c.missing {
		c.missing[task] = c.restore(runs)
		c.task.Add(int64(len(runs) - len(c.missing[task])))
	}
	maps.DeleteFunc(c.missing, func(_ int, runs []int) bool { return len(runs) == 0 })
	return nil
}

func (c *campaign) resubmitLost(queue map[int]slurm.Task) error {
	var lost []int
	for _, task := range slices.Sorted(maps.Keys(c.missing)) {
		t, seen := c.tries[task], queue[task]
		switch {
		case seen.Job < t.job:
			seen.State = "gone from the queue"
		case seen.Stuck():
			return fmt.Errorf("job %d will never start, for Slurm's reason %s; check the settings in Options.Slurm", seen.Job, seen.Reason)
		case !seen.Ended():
			continue
		case seen.State == "COMPLETED":
			if t.completed = cmp.Or(t.completed, time.Now()); time.Since(t.completed) < folderLag {
				continue
			}
		}
		what := fmt.Sprintf("task %d of job %d ended early (%s)", task, t.job, seen.State)
		if t.losses++; t.losses > c.retries {
			return fmt.Errorf("%s on try %d, the last that Slurm.Retries allows. %s", what, t.losses, c.array.Log(t.job, task))
		}
		c.note(what + ", and was submitted again")
		lost = append(lost, task)
	}
	return c.submit(lost)
}
