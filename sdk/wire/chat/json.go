package chat

import "github.com/go-faster/jx"

// Servers send null for any field that they leave out, so all of these readers skip it.

func object(d *jx.Decoder, field func(d *jx.Decoder, key []byte) error) error {
	if d.Next() == jx.Null {
		return d.Null()
	}
	return d.ObjBytes(field)
}

func array(d *jx.Decoder, item func(d *jx.Decoder) error) error {
	if d.Next() == jx.Null {
		return d.Null()
	}
	return d.Arr(item)
}

// text adds a string to into.
func text(d *jx.Decoder, into *string) error {
	if d.Next() == jx.Null {
		return d.Null()
	}
	s, err := d.Str()
	*into += s
	return err
}

// textIfAny is text for a field that some dialect gives another type.
func textIfAny(d *jx.Decoder, into *string) error {
	if d.Next() != jx.String {
		return d.Skip()
	}
	return text(d, into)
}

func raw(d *jx.Decoder, into *jx.Raw) (err error) {
	if d.Next() == jx.Null {
		return d.Null()
	}
	*into, err = d.Raw()
	return err
}

// source is raw for a value that outlives its event.
func source(d *jx.Decoder, into *string) error {
	var value jx.Raw
	err := raw(d, &value)
	*into = string(value)
	return err
}
