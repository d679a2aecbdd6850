// Package spare keeps goroutines for their stacks. Trips and bookings are large values, so a new
// goroutine that handles one spends longer growing its stack than deciding.
package spare

import (
	"sync"
	"sync/atomic"
)

// maxIdle bounds the goroutines that wait for work. Those that have work are not bounded here.
const maxIdle = 256

// Goroutines is safe for concurrent use. It needs Close.
type Goroutines struct {
	work    chan func()
	closed  chan struct{}
	closing sync.Once
	idle    atomic.Int32
}

// New has no goroutines yet.
func New() *Goroutines { return &Goroutines{work: make(chan func()), closed: make(chan struct{})} }

// Go is the go statement, on a goroutine that has run before if one is idle.
func (g *Goroutines) Go(task func()) {
	select {
	case g.work <- task:
	default:
		go func() {
			for ; task != nil; task = g.next() {
				task()
			}
		}()
	}
}

func (g *Goroutines) next() (task func()) {
	if g.idle.Add(1) <= maxIdle {
		select {
		case task = <-g.work:
		case <-g.closed:
		}
	}
	g.idle.Add(-1)
	return task
}

// Close ends the idle goroutines, and the others as they finish. Go still works afterwards.
func (g *Goroutines) Close() { g.closing.Do(func() { close(g.closed) }) }
