// Package auth signs and verifies the bearer tokens that name a caller.
package auth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/golang-jwt/jwt/v5"

	"github.com/waybill/waybill/toolbus"
)

const (
	defaultAudience = "waybill"
	minSecretBytes  = 32
	maxTokenBytes   = 8 << 10
	maxNameBytes    = 256 // of a user, role or channel
)

var asymmetricMethods = []string{"RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA"}

// Config takes exactly one of Secret and JWKSURL.
type Config struct {
	Secret   string // for HS256
	JWKSURL  string // for asymmetric algorithms
	Issuer   string // required with JWKSURL; checked whenever it is set
	Audience string // "waybill" when empty
	Log      *slog.Logger
}

// Verifier turns tokens into callers. It is safe for concurrent use.
type Verifier struct {
	parser   *jwt.Parser
	key      jwt.Keyfunc
	audience string
	verified cache
	keys     *keySet // nil with a secret
}

type claims struct {
	jwt.RegisteredClaims
	Roles   []string `json:"roles,omitzero"` // nil when absent, which differs from empty
	Channel string   `json:"channel,omitempty"`
}

// New checks the configuration. It does not wait for a JWKS, whose fetches stop when ctx ends.
func New(ctx context.Context, config Config) (*Verifier, error) {
	v := &Verifier{audience: cmp.Or(config.Audience, defaultAudience)}
	methods := asymmetricMethods
	switch {
	case (config.Secret == "") == (config.JWKSURL == ""):
		return nil, errors.New("set exactly one of --auth-secret and --auth-jwks-url")
	case config.Secret != "":
		if err := checkSecret(config.Secret); err != nil {
			return nil, err
		}
		methods = []string{jwt.SigningMethodHS256.Name}
		v.key = func(*jwt.Token) (any, error) { return []byte(config.Secret), nil }
	case config.Issuer == "":
		return nil, errors.New("--auth-jwks-url needs --auth-issuer, the iss claim of that provider's tokens")
	default:
		keys, err := newKeySet(ctx, config.JWKSURL, cmp.Or(config.Log, slog.Default()))
		if err != nil {
			return nil, err
		}
		v.key, v.keys = keys.find, keys
	}
	v.parser = jwt.NewParser(jwt.WithValidMethods(methods), jwt.WithExpirationRequired(),
		jwt.WithAudience(v.audience), jwt.WithIssuer(config.Issuer))
	return v, nil
}

// Check fetches the JWKS, if there is one, and says what to mend if it has no key.
func (v *Verifier) Check(ctx context.Context) error {
	if v.keys == nil {
		return nil
	}
	keys, err := v.keys.load()
	if err != nil {
		return fmt.Errorf("--auth-jwks-url did not give a key set; check it against jwks_uri in your provider's discovery document: %w", err)
	}
	if all, err := keys.Storage().KeyReadAll(ctx); err != nil || len(all) == 0 {
		return errors.New("--auth-jwks-url lists no keys; check it against jwks_uri in your provider's discovery document")
	}
	return nil
}

func checkSecret(secret string) error {
	if len(secret) < minSecretBytes {
		return fmt.Errorf("the auth secret has %d bytes and needs at least %d; make one with: openssl rand -base64 32", len(secret), minSecretBytes)
	}
	return nil
}

// Verify returns the token's caller, or a *toolbus.Error that never repeats the token:
// UNAUTHENTICATED, or a retryable OVERLOADED while the signing keys cannot be fetched.
func (v *Verifier) Verify(token string) (toolbus.Caller, error) {
	if token == "" {
		return toolbus.Caller{}, refuse("The call has no bearer token.")
	}
	if len(token) > maxTokenBytes {
		return toolbus.Caller{}, refuse(fmt.Sprintf("The token is longer than %d bytes.", maxTokenBytes))
	}
	if caller, ok := v.verified.get(token); ok {
		return caller, nil
	}
	var c claims
	if _, err := v.parser.ParseWithClaims(token, &c, v.key); err != nil {
		return toolbus.Caller{}, v.explain(err)
	}
	caller := toolbus.Caller{User: c.Subject, Roles: c.Roles, Channel: c.Channel}
	if caller.Roles == nil {
		caller.Roles = []string{toolbus.RoleTraveler}
	}
	if err := checkCaller(caller); err != nil {
		return toolbus.Caller{}, refuse("The token is not usable: " + err.Error() + ".")
	}
	v.verified.put(token, caller, c.ExpiresAt.Time)
	return caller, nil
}

func checkCaller(caller toolbus.Caller) error {
	unfit := func(name string) bool {
		return len(name) > maxNameBytes || strings.ContainsFunc(name, unicode.IsControl)
	}
	if strings.TrimSpace(caller.User) == "" {
		return errors.New("it must name a user (sub)")
	}
	if unfit(caller.User) || unfit(caller.Channel) || slices.ContainsFunc(caller.Roles, unfit) {
		return fmt.Errorf("its user, roles and channel must each be plain text of at most %d bytes", maxNameBytes)
	}
	return nil
}

// explain uses our own words, because the library's may quote parts of the token.
func (v *Verifier) explain(err error) error {
	switch {
	case errors.Is(err, errKeysUnavailable):
		return toolbus.Overloaded("The token cannot be checked, because the identity provider's keys are out of reach.")
	case errors.Is(err, jwt.ErrTokenMalformed):
		return refuse("The token is not a well-formed JWT.")
	case errors.Is(err, jwt.ErrTokenExpired):
		return refuse("The token has expired.")
	case errors.Is(err, jwt.ErrTokenNotValidYet):
		return refuse("The token is not valid yet.")
	case errors.Is(err, jwt.ErrTokenRequiredClaimMissing):
		return refuse("The token lacks one of the claims exp, aud and, where an issuer is set, iss.")
	case errors.Is(err, jwt.ErrTokenInvalidAudience):
		return refuse(fmt.Sprintf("The token's aud is not %q.", v.audience))
	case errors.Is(err, jwt.ErrTokenInvalidIssuer):
		return refuse("The token comes from another issuer.")
	}
	return refuse("The token is not signed with a key and algorithm that this server accepts.")
}

func refuse(message string) error {
	return &toolbus.Error{
		Code: toolbus.CodeUnauthenticated, Message: message,
		Next: "Send a valid token in the header Authorization: Bearer TOKEN. Changing the arguments will not help.",
	}
}

// Sign makes an HS256 token that expires after ttl. A caller without roles is a traveler.
func Sign(secret, audience string, caller toolbus.Caller, ttl time.Duration) (string, error) {
	if err := checkSecret(secret); err != nil {
		return "", err
	}
	if err := checkCaller(caller); err != nil {
		return "", fmt.Errorf("cannot sign the token: %w", err)
	}
	c := claims{Channel: caller.Channel, RegisteredClaims: jwt.RegisteredClaims{
		Subject:   caller.User,
		Audience:  jwt.ClaimStrings{cmp.Or(audience, defaultAudience)},
		ExpiresAt: jwt.NewNumericDate(time.Now().Add(ttl)),
	}}
	if len(caller.Roles) > 0 {
		c.Roles = caller.Roles
	}
	return jwt.NewWithClaims(jwt.SigningMethodHS256, c).SignedString([]byte(secret))
}
