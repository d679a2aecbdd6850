package auth

import (
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/MicahParks/keyfunc/v3"
	"github.com/golang-jwt/jwt/v5"

	"github.com/waybill/waybill/toolbus"
)

const (
	secret = "0123456789abcdef0123456789abcdef"
	issuer = "https://login.example.com"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// token signs valid claims with some changed, or removed where the change is nil.
func token(method jwt.SigningMethod, key any, keyID string, changes jwt.MapClaims) string {
	claims := jwt.MapClaims{"sub": "u1", "aud": "waybill", "iss": issuer, "exp": time.Now().Add(24 * time.Hour).Unix()}
	maps.Copy(claims, changes)
	maps.DeleteFunc(claims, func(_ string, value any) bool { return value == nil })
	t := jwt.NewWithClaims(method, claims)
	t.Header["kid"] = keyID
	return must(t.SignedString(key))
}

func expect(t *testing.T, v *Verifier, token string, want toolbus.Code) {
	t.Helper()
	var got toolbus.Code
	if _, err := v.Verify(token); err != nil {
		refusal, _ := errors.AsType[*toolbus.Error](err)
		if got = refusal.Code; refusal.Retryable != (got == toolbus.CodeOverloaded) || token != "" && strings.Contains(err.Error(), token) {
			t.Errorf("unfit error %+v", refusal)
		}
	}
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestASignedTokenNamesItsCaller(t *testing.T) {
	v := must(New(t.Context(), Config{Secret: secret}))
	operator := toolbus.Caller{User: "u1", Roles: []string{"operator"}, Channel: "web"}
	for signed, want := range map[string]toolbus.Caller{
		must(Sign(secret, "waybill", operator, time.Hour)):                                    operator,
		must(Sign(secret, "", toolbus.Caller{User: "u2"}, time.Hour)):                         {User: "u2", Roles: []string{"traveler"}},
		token(jwt.SigningMethodHS256, []byte(secret), "", jwt.MapClaims{"roles": []string{}}): {User: "u1", Roles: []string{}},
	} {
		for range 2 { // the second time from the cache
			if got, err := v.Verify(signed); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("got %+v, %v, want %+v", got, err, want)
			}
		}
	}
}

func TestBadTokensAreRefused(t *testing.T) {
	v := must(New(t.Context(), Config{Secret: secret}))
	with := func(changes jwt.MapClaims) string { return token(jwt.SigningMethodHS256, []byte(secret), "", changes) }
	for name, bad := range map[string]string{
		"none at all":      "",
		"not a JWT":        "not-a-token",
		"another secret":   token(jwt.SigningMethodHS256, []byte(secret+"x"), "", nil),
		"another method":   token(jwt.SigningMethodHS512, []byte(secret), "", nil),
		"unsigned":         token(jwt.SigningMethodNone, jwt.UnsafeAllowNoneSignatureType, "", nil),
		"asymmetric":       signer("a").token(nil),
		"expired":          with(jwt.MapClaims{"exp": time.Now().Add(-time.Second).Unix()}),
		"without exp":      with(jwt.MapClaims{"exp": nil}),
		"without sub":      with(jwt.MapClaims{"sub": nil}),
		"without aud":      with(jwt.MapClaims{"aud": nil}),
		"another audience": with(jwt.MapClaims{"aud": "other"}),
		"NUL in sub":       with(jwt.MapClaims{"sub": "u\x001"}),
		"oversized":        with(jwt.MapClaims{"padding": strings.Repeat("a", maxTokenBytes)}),
	} {
		t.Run(name, func(t *testing.T) { expect(t, v, bad, toolbus.CodeUnauthenticated) })
	}
}

func TestACachedTokenStillExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		v, signed := must(New(t.Context(), Config{Secret: secret})), must(Sign(secret, "", toolbus.Caller{User: "u1"}, 10*time.Second))
		expect(t, v, signed, "")
		time.Sleep(10 * time.Second)
		expect(t, v, signed, toolbus.CodeUnauthenticated)
	})
}

func TestUnsafeSettingsAreRefusedWithTheFix(t *testing.T) {
	for _, c := range []struct {
		config Config
		want   string
	}{
		{Config{}, "exactly one"},
		{Config{Secret: secret, JWKSURL: issuer, Issuer: issuer}, "exactly one"},
		{Config{Secret: secret[1:]}, "openssl rand"},
		{Config{JWKSURL: issuer}, "--auth-issuer"},
		{Config{JWKSURL: "ftp://127.0.0.1/keys", Issuer: issuer}, "https"},
		{Config{JWKSURL: "keys.json", Issuer: issuer}, "a URL"},
	} {
		if _, err := New(t.Context(), c.config); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want a mention of %s", err, c.want)
		}
	}
}

// signer is an identity provider's key, named by a letter.
type signer string

func (s signer) key() ed25519.PrivateKey {
	return ed25519.NewKeyFromSeed([]byte(strings.Repeat(string(s), ed25519.SeedSize)))
}

func (s signer) public() []byte { return s.key().Public().(ed25519.PublicKey) }

func (s signer) jwks() []byte {
	return fmt.Appendf(nil, `{"keys":[{"kty":"OKP","crv":"Ed25519","kid":%q,"x":%q}]}`, s, base64.RawURLEncoding.EncodeToString(s.public()))
}

func (s signer) token(changes jwt.MapClaims) string {
	return token(jwt.SigningMethodEdDSA, s.key(), string(s), changes)
}

func TestAJWKSVouchesForAsymmetricTokensOfItsIssuer(t *testing.T) {
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(signer("a").jwks()) }))
	defer provider.Close()
	v := must(New(t.Context(), Config{JWKSURL: provider.URL, Issuer: issuer}))

	expect(t, v, signer("a").token(nil), "")
	expect(t, v, signer("a").token(jwt.MapClaims{"iss": "https://other.example.com"}), toolbus.CodeUnauthenticated)
	expect(t, v, signer("b").token(nil), toolbus.CodeUnauthenticated)
	expect(t, v, token(jwt.SigningMethodEdDSA, signer("b").key(), "a", nil), toolbus.CodeUnauthenticated)
	expect(t, v, token(jwt.SigningMethodHS256, signer("a").public(), "a", nil), toolbus.CodeUnauthenticated)
	expect(t, v, token(jwt.SigningMethodNone, jwt.UnsafeAllowNoneSignatureType, "a", nil), toolbus.CodeUnauthenticated)
}

func TestKeysRotateAndAnOutageIsRetryable(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var published atomic.Value // a signer; the empty one hangs
		var fetches atomic.Int32
		keys := &keySet{log: slog.New(slog.DiscardHandler), load: func() (keyfunc.Keyfunc, error) {
			fetches.Add(1)
			if s := published.Load().(signer); s != "" {
				return keyfunc.NewJWKSetJSON(s.jwks())
			}
			time.Sleep(fetchTimeout)
			return nil, errors.New("timed out")
		}}
		v := &Verifier{parser: jwt.NewParser(), key: keys.find}
		publish := func(s signer) {
			published.Store(s)
			time.Sleep(fetchTimeout + fetchPause)
		}

		publish("")
		start := time.Now()
		expect(t, v, signer("a").token(nil), toolbus.CodeOverloaded)
		if waited := time.Since(start); waited != fetchWait {
			t.Errorf("the call waited %s", waited)
		}

		publish("a")
		expect(t, v, signer("a").token(nil), "")
		before := fetches.Load()
		for range 10 {
			expect(t, v, signer("z").token(nil), toolbus.CodeUnauthenticated)
		}
		if fetches.Load() != before {
			t.Error("unknown keys caused fetches during the pause")
		}

		publish("")
		expect(t, v, signer("a").token(nil), "")
		expect(t, v, signer("b").token(nil), toolbus.CodeOverloaded)

		publish("b")
		expect(t, v, signer("b").token(nil), "")
		expect(t, v, signer("a").token(nil), toolbus.CodeUnauthenticated)

		publish("c") // b is withdrawn, and no token of c prompts a fetch
		time.Sleep(keysMaxAge)
		withdrawn := signer("b").token(nil)
		_, _ = v.Verify(withdrawn)
		time.Sleep(maxCacheAge)
		expect(t, v, withdrawn, toolbus.CodeUnauthenticated)
	})
}
