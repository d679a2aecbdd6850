package kafka

// Check connects to a broker and creates nothing.
func (c Config) Check() error {
	settings, err := c.sarama()
	if err != nil {
		return err
	}
	client, err := c.connect(settings)
	if err != nil {
		return err
	}
	return client.Close()
}
