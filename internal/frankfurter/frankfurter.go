// Package frankfurter reads daily exchange rates from Frankfurter's API v1.
package frankfurter

import (
	"context"
	"log/slog"
	"math/big"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/providerhttp"
)

const freshFor, keepFor = time.Hour, 7 * 24 * time.Hour

type wireRates struct {
	Base  string             `json:"base"`
	Date  travel.Date        `json:"date"`
	Rates map[string]float64 `json:"rates"`
}

// Client implements ports.ExchangeRates.
type Client struct {
	url  string
	memo *providerhttp.Memo[wireRates]
}

// New takes a base such as https://api.frankfurter.dev, and calls nobody.
func New(base string, log *slog.Logger) (*Client, error) {
	base, err := providerhttp.BaseURL(base, false)
	usable := func(w wireRates) bool { return w.Base != "" && !w.Date.In(time.UTC).IsZero() && len(w.Rates) > 0 }
	return &Client{strings.TrimSuffix(base, "/v1") + "/v1/latest", providerhttp.NewMemo(providerhttp.New("frankfurter", http.Header{}, log), freshFor, keepFor, usable)}, err
}

// Latest reads the rates against one base, from which all others follow.
func (c *Client) Latest(ctx context.Context) (travel.Rates, error) {
	wire, stale, err := c.memo.Get(ctx, c.url)
	if err != nil {
		return travel.Rates{}, err
	}
	rates := travel.Rates{Date: wire.Date, Stale: stale, Worth: map[string]*big.Rat{wire.Base: big.NewRat(1, 1)}}
	for currency, rate := range wire.Rates {
		if rate > 0 {
			// The shortest digits are the ones that were sent.
			rates.Worth[currency], _ = new(big.Rat).SetString(strconv.FormatFloat(rate, 'f', -1, 64))
		}
	}
	return rates, nil
}
