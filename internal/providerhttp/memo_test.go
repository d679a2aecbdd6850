package providerhttp_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/waybill/waybill/internal/providerhttp"
)

func TestAMemoReusesAnAnswerAndFallsBackOnIt(t *testing.T) {
	for freshFor, want := range map[time.Duration]string{time.Hour: "0 false true;7 false false;7 false false;", 0: "0 false true;7 false false;7 true false;"} {
		answers := make(chan string, 3)
		for _, answer := range []string{"0", "7", "<html>"} {
			answers <- answer
		}
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, <-answers) }))
		memo, got := providerhttp.NewMemo(providerhttp.New("test", http.Header{}, nil), freshFor, time.Hour, func(n int) bool { return n > 0 }), ""
		for range 3 {
			value, stale, err := memo.Get(t.Context(), server.URL)
			got += fmt.Sprint(value, stale, err != nil, ";")
		}
		if server.Close(); got != want {
			t.Errorf("fresh for %s: %s", freshFor, got)
		}
	}
}
