package stripe_test

import (
	"strings"
	"testing"
)

func FuzzAWebhookPromptsOnlyWhenSigned(f *testing.F) {
	client := canned(f, 200, ourIntent)
	f.Add(eventOf("checkout.session.completed", ourSession), "t=1,v1=00")
	f.Add(eventOf("charge.dispute.created", aDispute), "t=99999999999999999999,,=")
	f.Add(eventOf("refund.failed", "null"), "")
	f.Fuzz(func(t *testing.T, body, header string) {
		if got := deliver(client, body, header, nil); got != "400" {
			t.Errorf("unsigned, it gives %s", got)
		}
		status, prompted, _ := strings.Cut(deliver(client, body, signature(body, secret, 0), nil), " ")
		if status != "200" && (prompted != "" || status != "400" && status != "503") {
			t.Errorf("signed, it gives %s and prompts %q", status, prompted)
		}
	})
}
