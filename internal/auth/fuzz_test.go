package auth

import (
	"strings"
	"testing"

	"github.com/golang-jwt/jwt/v5"

	"github.com/waybill/waybill/toolbus"
)

func FuzzOnlyASignedTokenNamesAUser(f *testing.F) {
	v := must(New(f.Context(), Config{Secret: secret}))
	f.Add(`{"alg":"HS256"}`, `{"sub":"u","aud":"waybill","exp":9999999999,"roles":["operator"]}`)
	f.Add(`{"alg":"none"}`, `{"sub":"u","aud":["waybill"],"exp":1e300}`)
	f.Add(`{"alg":["HS256"]}`, `null`)
	f.Fuzz(func(t *testing.T, header, claims string) {
		encode := new(jwt.Token).EncodeSegment
		text := encode([]byte(header)) + "." + encode([]byte(claims))
		signedBy := func(key string) string {
			return text + "." + encode(must(jwt.SigningMethodHS256.Sign(text, []byte(key))))
		}
		for _, forged := range []string{text + ".", signedBy("another secret")} {
			expect(t, v, forged, toolbus.CodeUnauthenticated)
		}
		if caller, err := v.Verify(signedBy(secret)); err == nil && (caller.User == "" || strings.ContainsAny(caller.User, "\x00\n")) {
			t.Errorf("accepted %+v", caller)
		}
	})
}
