package tests

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/waybill/waybill/internal/eventlog/storetest"
)

// kills is a layout's share of the 200 in a soak, and otherwise a few.
func kills(share int) int {
	if soaking {
		return share
	}
	return 3
}

// faultLasts is longer than a worker's claim on a step, a due booking or a projection.
const faultLasts = 6 * time.Second

// enoughBookings keeps chance alone from passing 2%. A short run makes fewer, and may flag as many.
const enoughBookings = 500

// auditMostlyConfirmed holds the crowd's bookings to the ledger and to the bound on flags.
func (c *crowd) auditMostlyConfirmed() {
	c.Helper()
	c.progress()
	for (c.confirmed.Load() < enoughBookings/10 || soaking && c.confirmed.Load() < enoughBookings) && !c.Failed() {
		c.progress()
	}
	outcomes, all := c.audit(), len(c.bookings)
	if outcomes["flagged"]*50 > max(all, enoughBookings) || outcomes["confirmed"]*10 < all*8 {
		c.Errorf("of %d bookings, at most 2%% may be flagged and 80%% must confirm: %v", all, outcomes)
	}
}

// killRepeatedly kills a server at a random moment, each time after bookings have got through again.
func (c *crowd) killRepeatedly(times int, victim func(round int) *process) {
	for round := 0; round < times && !c.Failed(); round++ {
		c.progress()
		time.Sleep(rand.N(100 * time.Millisecond))
		p := victim(round)
		p.kill()
		p.launch()
		p.ready()
	}
	c.Logf("%d kills", times)
}

func (p *process) freeze() {
	p.signal(syscall.SIGSTOP)
	time.Sleep(faultLasts)
	p.signal(syscall.SIGCONT)
}

// through restarts the servers with the URLs that start with target leading through a link.
func (s *stack) through(target string) *storetest.Link {
	link := storetest.NewLink(s, target)
	for _, p := range s.servers {
		p.args = slices.Clone(p.args)
		for i, arg := range p.args {
			if rest, ok := strings.CutPrefix(arg, target); ok {
				p.args[i] = link.URL + rest
			}
		}
	}
	return link
}

// sever drops a link's connections mid-request, and then has it lose everything for a while.
func (c *crowd) sever(link *storetest.Link) {
	for _, harm := range []func(){link.Cut, link.Hang} {
		c.progress()
		harm()
		time.Sleep(faultLasts / 2)
		link.Mend()
	}
}

func TestAnEmbeddedServerSurvivesKillsAFreezeAndCutProviders(t *testing.T) {
	t.Parallel()
	s := wire(t)
	providers := s.through(s.sandbox)
	s.crash()
	c := s.crowd(6)
	c.killRepeatedly(kills(170), func(int) *process { return s.servers[0] })
	c.progress()
	s.servers[0].freeze()
	c.sever(providers)
	c.auditMostlyConfirmed()
}

func TestAClusterSurvivesKillsFreezesAndCutConnections(t *testing.T) {
	t.Parallel()
	s := cluster(t)
	providers, database := s.through(s.sandbox), s.through(s.database)
	for _, p := range s.servers {
		p.stop()
	}
	s.restart()
	c := s.crowd(12)
	c.killRepeatedly(kills(30), func(round int) *process { return s.servers[round%len(s.servers)] })
	for _, worker := range s.servers[1:] {
		c.progress()
		worker.freeze()
	}
	c.sever(database)
	c.sever(providers)
	c.auditMostlyConfirmed()
}

// A client goes where the broker says that it is, so this needs a broker that advertises the link.
func TestAClusterSurvivesACutBroker(t *testing.T) {
	t.Parallel()
	inner := freeAddress()
	link := storetest.NewLink(t, "tcp://"+inner)
	outer := strings.TrimPrefix(link.URL, "tcp://")
	_, database, _ := ownServices(t, fmt.Sprintf(`WAYBILL_SERVICES_KAFKA_CONFIG=listeners=PLAINTEXT://127.0.0.1:@PORT@,CONTROLLER://127.0.0.1:@CONTROLLER_PORT@,LINKED://%s
advertised.listeners=PLAINTEXT://127.0.0.1:@PORT@,LINKED://%s
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,LINKED:PLAINTEXT`, inner, outer))
	c := clusterOn(t, outer, database).crowd(12)
	c.sever(link)
	c.auditMostlyConfirmed()
}
