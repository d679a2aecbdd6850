package auth

import (
	"crypto/sha256"
	"sync"
	"time"

	"github.com/waybill/waybill/toolbus"
)

const (
	maxCachedTokens = 16384
	// maxCacheAge bounds how long a token outlives the withdrawal of its signing key.
	maxCacheAge = time.Minute
)

// cache remembers verified tokens by their digests. When full, it starts again.
type cache struct {
	mu      sync.RWMutex
	entries map[[sha256.Size]byte]entry
}

type entry struct {
	caller toolbus.Caller
	until  time.Time
}

func (c *cache) get(token string) (toolbus.Caller, bool) {
	digest := sha256.Sum256([]byte(token))
	c.mu.RLock()
	defer c.mu.RUnlock()
	e := c.entries[digest]
	return e.caller, time.Now().Before(e.until)
}

func (c *cache) put(token string, caller toolbus.Caller, expires time.Time) {
	if limit := time.Now().Add(maxCacheAge); limit.Before(expires) {
		expires = limit
	}
	digest := sha256.Sum256([]byte(token))
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries == nil || len(c.entries) >= maxCachedTokens {
		c.entries = map[[sha256.Size]byte]entry{}
	}
	c.entries[digest] = entry{caller, expires}
}
