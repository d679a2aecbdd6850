package kafka_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/IBM/sarama"

	"github.com/waybill/waybill/internal/testenv"
	"github.com/waybill/waybill/toolbus/kafka"
)

// The arguments are the SASL listener, the mutual TLS listener, and the PEM file of both.
const securedBroker = `listeners=PLAINTEXT://127.0.0.1:@PORT@,CONTROLLER://127.0.0.1:@CONTROLLER_PORT@,SASL://%s,MUTUAL://%s
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL:SASL_SSL,MUTUAL:SSL
ssl.keystore.type=PEM
ssl.keystore.location=%[3]s
ssl.truststore.type=PEM
ssl.truststore.location=%[3]s
listener.name.mutual.ssl.client.auth=required
sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512
listener.name.sasl.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required user_app="right-password";
listener.name.sasl.scram-sha-256.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
listener.name.sasl.scram-sha-512.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
allow.everyone.if.no.acl.found=true
super.users=User:ANONYMOUS`

func TestASecuredBroker(t *testing.T) {
	testenv.Kafka(t) // where there is one, scripts/services can start another
	t.Parallel()
	sasl, mutual, certificate := freeAddress(t), freeAddress(t), selfSigned(t)
	plain := ownBroker(t, fmt.Sprintf(securedBroker, sasl, mutual, certificate))
	root := busAt(t, plain, "unused")
	for _, mechanism := range []sarama.ScramMechanismType{sarama.SCRAM_MECHANISM_SHA_256, sarama.SCRAM_MECHANISM_SHA_512} {
		_, err := root.admin().UpsertUserScramCredentials([]sarama.AlterUserScramCredentialsUpsert{
			{Name: "app", Mechanism: mechanism, Iterations: 4096, Salt: []byte(rand.Text()), Password: []byte("right-password")},
		})
		root.must(err)
	}
	login := func(mechanism, password, authority string) kafka.Config {
		return kafka.Config{Brokers: []string{sasl}, TLS: true, CAFile: authority, SASLMechanism: mechanism, SASLUser: "app", SASLPassword: password}
	}
	as := func(t *testing.T, config kafka.Config) *bus {
		b := busAt(t, plain, strings.ToLower(rand.Text()))
		config.TopicPrefix, config.Partitions, config.Log = b.config.TopicPrefix, 1, b.config.Log
		b.config = config
		return b
	}

	for name, config := range map[string]kafka.Config{
		"PLAIN":                login("plain", "right-password", certificate),
		"SCRAM-SHA-256":        login("SCRAM-SHA-256", "right-password", certificate),
		"SCRAM-SHA-512":        login("SCRAM-SHA-512", "right-password", certificate),
		"a client certificate": {Brokers: []string{mutual}, CAFile: certificate, CertFile: certificate, KeyFile: certificate},
	} {
		t.Run("carries calls with "+name, func(t *testing.T) {
			b := as(t, config)
			b.eventually("the broker to know the user", func() bool { return config.Check() == nil })
			b.worker(nil)
			result, err := b.transport().Call(t.Context(), b.command("u", "secured"))
			b.must(err)
			b.must(result.Decode(nil))
		})
	}
	for name, config := range map[string]kafka.Config{
		"a wrong PLAIN password":   login("PLAIN", "wrong-password", certificate),
		"a wrong SCRAM password":   login("SCRAM-SHA-512", "wrong-password", certificate),
		"an unknown authority":     login("PLAIN", "right-password", selfSigned(t)),
		"the system's authorities": login("PLAIN", "right-password", ""),
		"no client certificate":    {Brokers: []string{mutual}, CAFile: certificate},
	} {
		t.Run("is not reached with "+name, func(t *testing.T) {
			if err := fmt.Sprint(config.Check()); !strings.Contains(err, "TLS and SASL settings") || strings.Contains(err, "-password") {
				t.Errorf("got %s, want advice and no password", err)
			}
		})
	}
	t.Run("a reply topic that the ACLs forbid blocks nothing", func(t *testing.T) {
		b := as(t, login("PLAIN", "right-password", certificate))
		b.transport()
		forbidden := b.config.ReplyTopic("gateway")
		b.must(b.admin().CreateACLs([]*sarama.ResourceAcls{{
			Resource: sarama.Resource{ResourceType: sarama.AclResourceTopic, ResourceName: forbidden, ResourcePatternType: sarama.AclPatternLiteral},
			Acls:     []*sarama.Acl{{Principal: "User:app", Host: "*", Operation: sarama.AclOperationAll, PermissionType: sarama.AclPermissionDeny}},
		}}))
		b.worker(nil)
		b.send(echo("forbidden", fmt.Sprintf(`"reply_to":%q`, forbidden)), withKey("k"))
		b.send(echo("next"), withKey("k"))
		b.equal("the results", b.outcomes(1), map[string]string{"next": "ok"})
		b.contains(string(b.read("dead-letters", 1)[0].Value), "not authorized")
	})
}

func TestBadSettingsAreNamedBeforeConnecting(t *testing.T) {
	brokers := []string{freeAddress(t)}
	for want, config := range map[string]kafka.Config{
		"no Kafka broker":          {},
		"topic prefix":             {Brokers: brokers, TopicPrefix: "a b"},
		"number of partitions":     {Brokers: brokers, Partitions: -1},
		"use PLAIN":                {Brokers: brokers, SASLMechanism: "GSSAPI"},
		"a password":               {Brokers: brokers, SASLMechanism: "PLAIN", SASLUser: "app"},
		"holds no PEM certificate": {Brokers: brokers, CAFile: os.DevNull},
		"its key file":             {Brokers: brokers, CertFile: selfSigned(t)},
	} {
		if err := config.Check(); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// ownBroker starts a broker with further properties, and returns its plaintext address.
func ownBroker(t *testing.T, properties string) string {
	dir := t.TempDir()
	services := func(command string) string {
		cmd := exec.Command("../../scripts/services", command)
		cmd.Env, cmd.Stderr = append(os.Environ(), "WAYBILL_SERVICES_DIR="+dir, "WAYBILL_SERVICES_KAFKA_CONFIG="+properties), t.Output()
		out, err := cmd.Output()
		if err != nil {
			t.Fatal(err)
		}
		return strings.TrimSpace(string(out))
	}
	t.Cleanup(func() { services("stop") })
	return strings.TrimPrefix(services("start-kafka"), "WAYBILL_KAFKA=")
}

func freeAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

// selfSigned writes a key and its certificate for 127.0.0.1 into one PEM file.
func selfSigned(t *testing.T) string {
	b := bus{T: t}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	b.must(err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "app"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	b.must(err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	b.must(err)
	path := filepath.Join(t.TempDir(), "app.pem")
	b.must(os.WriteFile(path, append(
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})...,
	), 0o600))
	return path
}
