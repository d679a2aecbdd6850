package stripedoor

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/waybill/waybill/domain/money"
	"github.com/waybill/waybill/internal/stripe/limits"
)

const (
	maxMetadataKeys  = 50
	maxMetadataName  = 40
	maxMetadataValue = 500
	defaultPageSize  = 10
	maxPageSize      = 100
)

// form reads Stripe's bracketed parameters, and keeps the first thing wrong with them.
type form struct {
	*http.Request
	err error
}

func (f *form) check(ok bool, param, message string) {
	if !ok && f.err == nil {
		f.err = invalid(param, message)
	}
}

func (f *form) text(param string, limit int) string {
	value := f.Form.Get(param)
	f.check(utf8.RuneCountInString(value) <= limit, param, fmt.Sprintf("must have at most %d characters", limit))
	return value
}

func (f *form) integer(param string, fallback int64) int64 {
	if !f.Form.Has(param) {
		return fallback
	}
	n, err := strconv.ParseInt(f.Form.Get(param), 10, 64)
	f.check(err == nil && n >= 0, param, "must be a whole number that is not negative")
	return n
}

func (f *form) amount(param string, fallback money.Money) money.Money {
	if !f.Form.Has(param) {
		return fallback
	}
	amount, err := limits.Amount(f.integer(param, 0), fallback.Currency)
	if err != nil {
		f.check(false, param, err.Error())
	}
	return amount
}

func (f *form) metadata(param string) map[string]string {
	metadata := map[string]string{}
	for field := range f.Form {
		if name, ok := strings.CutPrefix(field, param+"["); ok {
			name = strings.TrimSuffix(name, "]")
			f.check(utf8.RuneCountInString(name) <= maxMetadataName, param, "names must have at most 40 characters")
			metadata[name] = f.text(field, maxMetadataValue)
		}
	}
	f.check(len(metadata) <= maxMetadataKeys, param, "must have at most 50 names")
	return metadata
}

func (f *form) pageSize() int {
	size := f.integer("limit", defaultPageSize)
	f.check(size >= 1 && size <= maxPageSize, "limit", "must be from 1 to 100")
	return int(size)
}

// expands reports whether the request asks for a field, or for something inside it, in full.
func expands(r *http.Request, path string) bool {
	for field, values := range r.Form {
		for _, value := range values {
			if strings.HasPrefix(field, "expand[") && strings.HasPrefix(value+".", path+".") {
				return true
			}
		}
	}
	return false
}
