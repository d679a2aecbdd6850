package main

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/mattn/go-isatty"
)

// progress shows long work on standard error: a bar on a terminal, and a line now and then elsewhere.
type progress struct {
	mu       sync.Mutex
	label    string
	terminal bool
	last     time.Time
	shown    bool
}

func newProgress(label string) *progress {
	return &progress{label: label, terminal: isatty.IsTerminal(os.Stderr.Fd()), last: time.Now()}
}

// show takes a total of zero when it is unknown.
func (p *progress) show(done, total int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	interval, start, finish := 2*time.Second, "", "\n"
	if p.terminal {
		interval, start, finish = 100*time.Millisecond, "\r", ""
	}
	if time.Since(p.last) < interval {
		return
	}
	p.last, p.shown = time.Now(), true
	if total <= 0 {
		fmt.Fprintf(os.Stderr, "%s%s %d%s", start, p.label, done, finish)
		return
	}
	const width = 30
	done = min(done, total)
	fmt.Fprintf(os.Stderr, "%s%s [%-*s] %3d%%%s", start, p.label, width, strings.Repeat("=", int(done*width/total)), done*100/total, finish)
}

// end clears the bar.
func (p *progress) end() {
	if p.shown && p.terminal {
		fmt.Fprint(os.Stderr, "\r\033[K")
	}
}
