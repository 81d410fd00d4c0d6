package parallel_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	_ "github.com/xeparity/xeparity/emu/testflags"
	"github.com/xeparity/xeparity/harness/internal/parallel"
)

func TestEachRunsOnceAndTheLowestErrorWins(t *testing.T) {
	calls := make([]int, 5)
	err := parallel.Each(len(calls), 2, func(i int) error {
		if calls[i]++; i < 2 {
			return nil
		}
		return fmt.Errorf("piece %d", i)
	})
	if fmt.Sprint(err) != "piece 2" || !slices.Equal(calls, []int{1, 1, 1, 1, 1}) {
		t.Errorf("got %v after calls %v", err, calls)
	}
}

func TestAPanicOnAnotherGoroutineReachesTheCaller(t *testing.T) {
	defer func() {
		if v := fmt.Sprint(recover()); !strings.HasPrefix(v, "planted") {
			t.Errorf("recovered %s", v)
		}
	}()
	var both sync.WaitGroup
	both.Add(2)
	_ = parallel.Each(2, 2, func(int) error {
		both.Done()
		both.Wait()
		panic("planted")
	})
}
