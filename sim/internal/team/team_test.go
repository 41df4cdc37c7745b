package team

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"
)

func TestEachJobRunsOnceOnARankOfItsOwn(t *testing.T) {
	var team Team
	for round := range 2000 {
		size, jobs := 1+round%4, round%11
		runs, busy := make([]int, jobs), make([]atomic.Bool, size)
		team.Do(size, jobs, func(i, rank int) {
			if busy[rank].Swap(true) {
				t.Errorf("rank %d runs two jobs at once", rank)
			}
			if runs[i]++; round%500 == 499 {
				time.Sleep(6 * patience) // so that helpers leave, and the caller sleeps
			}
			busy[rank].Store(false)
		})
		for i, n := range runs {
			if n != 1 {
				t.Fatalf("job %d of %d ran %d times", i, jobs, n)
			}
		}
	}
}

func TestAJobsPanicReachesTheCaller(t *testing.T) {
	defer func() {
		if got := fmt.Sprint(recover()); got != "job 3" {
			t.Errorf("got %s, want the job's panic", got)
		}
	}()
	new(Team).Do(2, 4, func(i, _ int) {
		if i == 3 {
			panic("job 3")
		}
	})
}
