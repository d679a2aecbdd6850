// Package cards is the sandbox's card processor: checkouts, holds, captures and refunds that
// follow Stripe's rules and move no money. Port is its in-process door.
package cards

import (
	"context"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/internal/eventlog/sqldb"
	"github.com/waybill/waybill/internal/sandbox/faults"
)

// Config needs DB, with the sandbox's migrations applied, and PublicURL.
type Config struct {
	DB     *sqldb.DB
	Faults *faults.Set
	// PublicURL is where a browser reaches what Mount serves.
	PublicURL string
	Now       func() time.Time
	Log       *slog.Logger
}

// Processor keeps all its state in the database. It is safe for concurrent use.
type Processor struct {
	config   Config
	listener atomic.Pointer[listener]

	written     *lru.Cache[string, Session]
	remembering sync.Mutex

	closing    sync.RWMutex // orders the start of a delivery against Close
	open       context.Context
	stop       context.CancelFunc
	deliveries sync.WaitGroup
	slots      chan struct{}
}

// New returns a processor, which needs Close.
func New(config Config) *Processor {
	config.PublicURL = strings.TrimRight(config.PublicURL, "/")
	if config.Faults == nil {
		config.Faults = faults.New()
	}
	if config.Now == nil {
		config.Now = time.Now
	}
	if config.Log == nil {
		config.Log = slog.New(slog.DiscardHandler)
	}
	p := &Processor{config: config, written: eventlog.NewCache[Session](rememberedSessions), slots: make(chan struct{}, maxDeliveries)}
	p.open, p.stop = context.WithCancel(context.Background())
	return p
}

// Config lets another door share the processor's database, faults and clock.
func (p *Processor) Config() Config { return p.config }

// URL is a session's payment page.
func (p *Processor) URL(sessionID string) string { return p.config.PublicURL + payPath + sessionID }

// Close abandons the webhooks that are not yet delivered, and returns once none is running.
func (p *Processor) Close() {
	p.closing.Lock()
	p.stop()
	p.closing.Unlock()
	p.deliveries.Wait()
}
