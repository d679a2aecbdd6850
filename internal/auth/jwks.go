package auth

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"sync"
	"time"

	"github.com/MicahParks/jwkset"
	"github.com/MicahParks/keyfunc/v3"
	"github.com/golang-jwt/jwt/v5"
)

const (
	fetchTimeout = 10 * time.Second
	fetchWait    = time.Second      // how long a call waits for a fetch
	fetchPause   = 5 * time.Second  // the least time between fetches, whatever key ids callers send
	keysMaxAge   = 10 * time.Minute // older keys are still used while new ones are fetched
)

var errKeysUnavailable = errors.New("the JWKS is unavailable")

// keySet follows an identity provider's JWKS. keyfunc's own client cannot tell an unknown key from
// an unreachable provider, and makes calls queue for its next refresh.
type keySet struct {
	load func() (keyfunc.Keyfunc, error)
	log  *slog.Logger

	mu       sync.Mutex
	keys     keyfunc.Keyfunc // nil until a fetch succeeds
	loaded   time.Time
	tried    time.Time
	failed   bool          // the last fetch did
	fetching chan struct{} // closed at the end of the running fetch; nil without one
}

func newKeySet(ctx context.Context, address string, log *slog.Logger) (*keySet, error) {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" {
		return nil, errors.New("--auth-jwks-url must be a URL such as https://login.example.com/.well-known/jwks.json")
	}
	loopback := u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback()
	if u.Scheme != "https" && (u.Scheme != "http" || !loopback) {
		return nil, fmt.Errorf("--auth-jwks-url must use https unless it is on loopback, and %s does not", u.Redacted())
	}
	s := &keySet{log: log, load: func() (keyfunc.Keyfunc, error) {
		storage, err := jwkset.NewStorageFromHTTP(address, jwkset.HTTPClientStorageOptions{Ctx: ctx, HTTPTimeout: fetchTimeout})
		if err != nil {
			return nil, err
		}
		return keyfunc.New(keyfunc.Options{Storage: storage, UseWhitelist: []jwkset.USE{"", jwkset.UseSig}})
	}}
	s.refresh()
	return s, nil
}

// find is a jwt.Keyfunc. A key that is not known may be new, so it prompts a fetch.
func (s *keySet) find(token *jwt.Token) (any, error) {
	keys, loaded, _ := s.state()
	if keys != nil {
		if time.Since(loaded) > keysMaxAge {
			s.refresh()
		}
		if key, err := keys.Keyfunc(token); !errors.Is(err, jwkset.ErrKeyNotFound) {
			return key, err
		}
	}
	if done := s.refresh(); done != nil {
		select {
		case <-done:
		case <-time.After(fetchWait):
			return nil, errKeysUnavailable
		}
	}
	keys, _, failed := s.state()
	if failed {
		return nil, errKeysUnavailable
	}
	return keys.Keyfunc(token)
}

func (s *keySet) state() (keys keyfunc.Keyfunc, loaded time.Time, failed bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.keys, s.loaded, s.failed
}

// refresh starts a fetch unless one is running or has just ended, and returns the running one, if any.
func (s *keySet) refresh() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.fetching == nil && time.Since(s.tried) >= fetchPause {
		s.fetching = make(chan struct{})
		go s.fetch()
	}
	return s.fetching
}

func (s *keySet) fetch() {
	keys, err := s.load()
	if err != nil {
		s.log.Warn("cannot fetch the JWKS", "error", err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tried, s.failed = time.Now(), err != nil
	if err == nil {
		s.keys, s.loaded = keys, s.tried
	}
	close(s.fetching)
	s.fetching = nil
}
