package engine

// ProductConfig is for the tools that a product adds.
type ProductConfig struct{}

func (*Engine) addProduct() error { return nil }
