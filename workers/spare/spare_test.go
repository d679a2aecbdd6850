package spare

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
)

// The bubble fails the test if a goroutine outlives Close.
func TestTasksNeverWaitForEachOtherAndFewGoroutinesStay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := New()
		defer g.Close()
		for range 2 {
			var started atomic.Int32
			finish := make(chan struct{})
			for range 2 * maxIdle {
				g.Go(func() {
					started.Add(1)
					<-finish
				})
			}
			if synctest.Wait(); started.Load() != 2*maxIdle || g.idle.Load() != 0 {
				t.Fatalf("%d tasks started, and %d goroutines are idle", started.Load(), g.idle.Load())
			}
			close(finish)
			if synctest.Wait(); g.idle.Load() > maxIdle || g.idle.Load() == 0 {
				t.Fatalf("%d goroutines are idle", g.idle.Load())
			}
		}
	})
}
