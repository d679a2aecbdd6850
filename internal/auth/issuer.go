package auth

import (
	"context"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/waybill/waybill/toolbus"
)

// issuedFor allows for a slow call and for clocks that differ.
const issuedFor = 5 * time.Minute

// Issuer signs tokens for endpoints that must not see waybill's own. Its key is asymmetric and
// unknown to the Verifier, so an endpoint can neither mint such a token nor use one here.
type Issuer struct {
	// Name is the iss claim.
	Name string
	// Secret returns the same bytes on every node.
	Secret func(context.Context) (string, error)
}

func (i Issuer) key(ctx context.Context) (key ed25519.PrivateKey, public string, err error) {
	secret, err := i.Secret(ctx)
	if err != nil {
		return nil, "", err
	}
	seed := sha256.Sum256([]byte(secret))
	key = ed25519.NewKeyFromSeed(seed[:])
	return key, base64.RawURLEncoding.EncodeToString(key.Public().(ed25519.PublicKey)), nil
}

// Sign makes a token for the same caller and another audience.
func (i Issuer) Sign(ctx context.Context, caller toolbus.Caller, audience string) (string, error) {
	key, public, err := i.key(ctx)
	if err != nil {
		return "", err
	}
	now := time.Now()
	token := jwt.NewWithClaims(jwt.SigningMethodEdDSA, claims{Roles: caller.Roles, Channel: caller.Channel, RegisteredClaims: jwt.RegisteredClaims{
		Issuer: i.Name, Subject: caller.User, Audience: jwt.ClaimStrings{audience},
		IssuedAt: jwt.NewNumericDate(now), ExpiresAt: jwt.NewNumericDate(now.Add(issuedFor)),
	}})
	token.Header["kid"] = public[:8]
	return token.SignedString(key)
}

// ServeHTTP serves the JWKS by which endpoints verify those tokens.
func (i Issuer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	_, public, err := i.key(r.Context())
	if err != nil {
		http.Error(w, "the key cannot be read just now", http.StatusServiceUnavailable)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(map[string]any{"keys": []map[string]string{ // the caller has left
		{"kty": "OKP", "crv": "Ed25519", "alg": "EdDSA", "use": "sig", "kid": public[:8], "x": public},
	}})
}
