package duffeldoor

import (
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"time"

	"github.com/waybill/waybill/internal/sandbox/door"
)

const maxShiftMinutes = 24 * 60

var webhookClient = &http.Client{
	Timeout:       30 * time.Second,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// changeSchedule moves a booking's flights and sends the event once. It is a control of the
// sandbox, not part of Duffel's API.
func (s *server) changeSchedule(r *http.Request) (door.Reply, error) {
	var change struct {
		BookingID string `json:"booking_id"`
		Minutes   int    `json:"minutes"`
		URL       string `json:"webhook_url"`
		Secret    string `json:"webhook_secret"`
	}
	switch {
	case !door.Read(r, &change) || change.BookingID == "" || change.Secret == "":
		return door.Reply{}, invalid("/booking_id", "Send JSON with booking_id, minutes, webhook_url and webhook_secret.")
	case change.Minutes == 0 || change.Minutes < -maxShiftMinutes || change.Minutes > maxShiftMinutes:
		return door.Reply{}, invalid("/minutes", "minutes is how far the flights move: up to 1440 either way, and not 0.")
	case !isLoopback(change.URL):
		// Anybody who reaches the sandbox may call this, so it must not call just anywhere.
		return door.Reply{}, invalid("/webhook_url", "webhook_url must be on this machine, such as http://127.0.0.1:8080/webhooks/duffel.")
	}
	sale, err := s.world.FlightSale(r.Context(), change.BookingID)
	if err == nil && sale == nil {
		err = errNotFound
	}
	if err == nil {
		err = s.world.Reschedule(r.Context(), sale.ID, change.Minutes)
	}
	if err != nil {
		return door.Reply{}, err
	}
	changeID := "aic_" + rand.Text()
	status, err := deliver(r, change.URL, change.Secret, door.Object{
		"id": "wev_" + rand.Text(), "type": "order.airline_initiated_change_detected", "live_mode": false, "api_version": "v2",
		"idempotency_key": changeID, "data": door.Object{"object": door.Object{"id": changeID, "order_id": "ord_" + sale.ID}},
	})
	if err != nil {
		return door.Reply{}, problem(http.StatusBadGateway, "api_error", "webhook_failed", "The flights have moved, but the event was not delivered: "+err.Error())
	}
	return data(http.StatusOK, door.Object{"change_id": changeID, "webhook_status": status})
}

func isLoopback(address string) bool {
	u, err := url.Parse(address)
	if err != nil {
		return false
	}
	ip, _ := netip.ParseAddr(u.Hostname())
	return u.Hostname() == "localhost" || ip.IsLoopback()
}

func deliver(cause *http.Request, address, secret string, event door.Object) (status int, err error) {
	body, err := json.Marshal(event)
	if err != nil {
		return 0, err
	}
	request, err := http.NewRequestWithContext(cause.Context(), http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return 0, err
	}
	now, mac := time.Now().Unix(), hmac.New(sha256.New, []byte(secret))
	fmt.Fprintf(mac, "%d.%s", now, body)
	request.Header.Set("X-Duffel-Signature", fmt.Sprintf("t=%d,v1=%x", now, mac.Sum(nil)))
	request.Header.Set("Content-Type", "application/json")
	response, err := webhookClient.Do(request)
	if err != nil {
		return 0, err
	}
	return response.StatusCode, response.Body.Close()
}
