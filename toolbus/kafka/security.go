package kafka

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/IBM/sarama"
	"github.com/xdg-go/scram"
)

func (c Config) setTLS(s *sarama.Config) error {
	if !c.TLS && c.CAFile == "" && c.CertFile == "" && c.KeyFile == "" {
		return nil
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if c.CAFile != "" {
		authorities, err := os.ReadFile(c.CAFile)
		if err != nil {
			return fmt.Errorf("the Kafka CA file: %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(authorities) {
			return fmt.Errorf("the Kafka CA file %s holds no PEM certificate", c.CAFile)
		}
	}
	if c.CertFile != "" || c.KeyFile != "" {
		pair, err := tls.LoadX509KeyPair(c.CertFile, c.KeyFile)
		if err != nil {
			return fmt.Errorf("a Kafka client certificate needs a PEM certificate file and its key file: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	s.Net.TLS.Enable, s.Net.TLS.Config = true, config
	return nil
}

func (c Config) setSASL(s *sarama.Config) error {
	if c.SASLMechanism == "" && c.SASLUser == "" && c.SASLPassword == "" {
		return nil
	}
	sasl := &s.Net.SASL
	sasl.Enable, sasl.User, sasl.Password = true, c.SASLUser, c.SASLPassword
	sasl.Mechanism = sarama.SASLMechanism(strings.ToUpper(c.SASLMechanism))
	switch sasl.Mechanism {
	case sarama.SASLTypePlaintext:
	case sarama.SASLTypeSCRAMSHA256:
		sasl.SCRAMClientGeneratorFunc = func() sarama.SCRAMClient { return &scramClient{hash: scram.SHA256} }
	case sarama.SASLTypeSCRAMSHA512:
		sasl.SCRAMClientGeneratorFunc = func() sarama.SCRAMClient { return &scramClient{hash: scram.SHA512} }
	default:
		return fmt.Errorf("the Kafka SASL mechanism is %q; use PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512", c.SASLMechanism)
	}
	if c.SASLUser == "" || c.SASLPassword == "" {
		return errors.New("SASL needs a Kafka user and a password")
	}
	return nil
}

type scramClient struct {
	hash scram.HashGeneratorFcn
	*scram.ClientConversation
}

func (s *scramClient) Begin(user, password, authzID string) error {
	client, err := s.hash.NewClient(user, password, authzID)
	if err != nil {
		// The library's error would repeat the password.
		return errors.New("the Kafka user or password has characters that SCRAM forbids")
	}
	s.ClientConversation = client.NewConversation()
	return nil
}
