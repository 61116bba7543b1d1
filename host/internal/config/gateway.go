package config

import (
	"net"
	"strconv"
)

func (g *Gateway) read(v *value) error {
	return v.readFields(
		field{"listen", into(&g.Listen, (*value).address)},
		field{"delivery", into(&g.Delivery, oneOf("live", "atomic"))},
		field{"tokenEnv", into(&g.TokenEnv, (*value).variable)},
		field{"retryWindowMs", into(&g.RetryWindow, (*value).duration)},
		field{"maxCalls", into(&g.MaxCalls, func(v *value) (int, error) { return v.wholeNumber(1, "calls") })},
	)
}

func (v *value) address() (string, error) {
	address, err := v.text()
	if err != nil {
		return "", err
	}
	_, port, err := net.SplitHostPort(address)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil {
		return "", v.errorf("must be host:port, such as %s", DefaultListen)
	}
	return address, nil
}
