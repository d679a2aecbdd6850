package stripe

import "time"

// SetClock replaces the clock that ages a refund's cached 500.
func (c *Client) SetClock(now func() time.Time) { c.crashes.now = now }
