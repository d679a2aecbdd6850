package sandbox

import (
	"context"
	"errors"
	"sync"

	"github.com/waybill/waybill/internal/sandbox/faults"
	"github.com/waybill/waybill/workers/ports"
)

// Mishap is the error that a fault caused. It wraps the outcome that the ports define, and
// tells a door which habit to act out.
type Mishap struct {
	Effect  faults.Effect
	outcome error
}

func (m *Mishap) Error() string {
	return "sandbox fault " + string(m.Effect) + ": " + m.outcome.Error()
}
func (m *Mishap) Unwrap() error { return m.outcome }

var (
	errNoAnswer = errors.New("no usable answer")

	insteadOfWork = map[faults.Effect]error{
		faults.Error:        ports.ErrUnavailable,
		faults.RateLimit:    ports.ErrUnavailable,
		faults.HTML:         errNoAnswer,
		faults.Reject:       refuse(ports.Rejected, "on request"),
		faults.EmptyBalance: refuse(ports.BalanceEmpty, "on request"),
		faults.SwapRate:     refuse(ports.TermsChanged, "on request"),
	}
	afterWork = map[faults.Effect]error{
		faults.LoseReply:   errNoAnswer,
		faults.Truncate:    errNoAnswer,
		faults.NoOrderBody: errNoAnswer,
		faults.Pending:     ports.ErrUndecided,
	}
)

func refuse(reason ports.Reason, detail string) error {
	return &ports.Refusal{Reason: reason, Detail: "sandbox: " + detail}
}

// under does work as a fault's effect allows.
func under[T any](ctx context.Context, effect faults.Effect, work func() (T, error)) (none T, err error) {
	if err := ctx.Err(); err != nil {
		return none, err
	}
	if outcome := insteadOfWork[effect]; outcome != nil {
		return none, &Mishap{effect, outcome}
	}
	result, err := work()
	if outcome := afterWork[effect]; outcome != nil && err == nil {
		return none, &Mishap{effect, outcome}
	}
	return result, err
}

const maxRisenOffers = 10_000

// priceRises counts how often a fault has raised each offer. When it is full it forgets one.
type priceRises struct {
	mu     sync.Mutex
	counts map[string]int
}

func (p *priceRises) of(ref string) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.counts[ref]
}

func (p *priceRises) add(ref string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.counts == nil {
		p.counts = map[string]int{}
	}
	for other := range p.counts {
		if len(p.counts) < maxRisenOffers {
			break
		}
		delete(p.counts, other)
	}
	p.counts[ref]++
}
