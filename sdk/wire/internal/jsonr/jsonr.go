// Package jsonr reads the members of an event with jx. Servers send null for any
// field that they leave out, so all of its readers skip it.
package jsonr

import (
	"errors"
	"io"

	"github.com/go-faster/jx"
)

// Event is [Object] for all of an event's data, so nothing may follow the object.
func Event(d *jx.Decoder, field func(d *jx.Decoder, key []byte) error) error {
	err := Object(d, field)
	if err == nil && !errors.Is(d.Skip(), io.EOF) {
		return errors.New("more follows the JSON value")
	}
	return err
}

// Object calls field for each member.
func Object(d *jx.Decoder, field func(d *jx.Decoder, key []byte) error) error {
	if d.Next() == jx.Null {
		return d.Null()
	}
	return d.ObjBytes(field)
}

// Array calls item for each element.
func Array(d *jx.Decoder, item func(d *jx.Decoder) error) error {
	if d.Next() == jx.Null {
		return d.Null()
	}
	return d.Arr(item)
}

// Text adds a string to into.
func Text(d *jx.Decoder, into *string) error {
	if d.Next() == jx.Null {
		return d.Null()
	}
	s, err := d.Str()
	*into += s
	return err
}

// TextIfAny is Text for a field that some dialect gives another type.
func TextIfAny(d *jx.Decoder, into *string) error {
	if d.Next() != jx.String {
		return d.Skip()
	}
	return Text(d, into)
}

// Raw points into at a value, which lives as long as its event.
func Raw(d *jx.Decoder, into *jx.Raw) (err error) {
	if d.Next() == jx.Null {
		return d.Null()
	}
	*into, err = d.Raw()
	return err
}

// Source is Raw for a value that outlives its event.
func Source(d *jx.Decoder, into *string) error {
	var value jx.Raw
	err := Raw(d, &value)
	*into = string(value)
	return err
}
